// Threads, and how much of the machine this process may use.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>

namespace cpabe::os {

// Unlike std::thread, it has a stack of a known size, whatever `ulimit -s` says.
class Thread {
 public:
  static constexpr std::size_t stack_size = std::size_t{8} << 20;

  // `work` must not throw. Throws std::system_error if no thread can start.
  explicit Thread(std::function<void()> work);
  ~Thread();  // waits for it to end

 private:
  struct Native;
  std::unique_ptr<Native> native_;
};

// The engine's frames and the deepest policies need megabytes. The first is for any thread, and the
// second is a quicker test for a program's first.
bool has_enough_stack();
bool has_enough_stack_at_start();

// While this lives, the program cannot cancel the thread.
class WithoutCancellation {
 public:
  WithoutCancellation();
  WithoutCancellation(const WithoutCancellation&) = delete;
  ~WithoutCancellation();

 private:
  int before_ = 0;
};

struct Allowance {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t processors = unlimited, memory = unlimited;  // the memory is in bytes
};

Allowance process_allowance();
std::uint64_t spare_descriptors();  // how many more files it may open
// Before threads open about that many: once there are threads, making room stalls them all.
void make_room_for_descriptors(std::size_t count);

}  // namespace cpabe::os
