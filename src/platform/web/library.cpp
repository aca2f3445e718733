// What the C interface needs besides, in a program that has one thread and never forks.
#include <utility>

#include "platform/environment.hpp"
#include "platform/forks.hpp"
#include "platform/path.hpp"
#include "platform/threads.hpp"

namespace cpabe::os {

Clock::Time SystemClock::now() const { return std::chrono::system_clock::now(); }

std::optional<std::string> from_environment(const char* /*name*/) { return std::nullopt; }

std::string typed_path(std::string_view text) { return std::string(text); }

bool has_enough_stack() { return true; }  // its size is set when the module is linked

WithoutCancellation::WithoutCancellation() { static_cast<void>(before_); }
WithoutCancellation::~WithoutCancellation() = default;

void ForkDelay::hold() { is_held_ = true; }
bool ForkDelay::release() { return std::exchange(is_held_, false); }

}  // namespace cpabe::os
