#include "cli/ui/progress.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"
#include "platform/files.hpp"

namespace cpabe::cli {
namespace {

std::string duration_in_words(std::uint64_t seconds) {
  if (seconds < 100) return std::to_string(seconds) + " s";
  if (seconds < 6000) return std::to_string((seconds + 30) / 60) + " min";
  return std::to_string(seconds / 3600) + " h " + std::to_string(seconds / 60 % 60) + " min";
}

}  // namespace

Progress::Progress(Unit unit, std::optional<std::uint64_t> total)
    : unit_(unit), total_(total), enabled_(!is_quiet() && os::is_terminal(os::standard_error)) {}

Progress::~Progress() { clear_progress(); }

std::string Progress::amount_in_words(std::uint64_t amount) const {
  return unit_ == Unit::bytes ? size_in_words(amount) : counted(amount, "key");
}

void Progress::discount(std::uint64_t amount) {
  const std::lock_guard lock(mutex_);
  if (total_) *total_ -= std::min(*total_, amount);
}

void Progress::advance(std::uint64_t amount) {
  using namespace std::chrono_literals;
  if (!enabled_) return;
  const std::lock_guard lock(mutex_);
  done_ += amount;
  const Clock::time_point now = Clock::now();
  if (!start_) {
    start_ = now;
    next_ = now + 500ms;
  }
  if (now < next_ || done_ == 0) return;
  next_ = now + 200ms;

  const double rate =
      static_cast<double>(done_) / std::chrono::duration<double>(now - *start_).count();
  std::string line = amount_in_words(done_);
  const bool bounded = total_ && *total_ >= done_;
  if (bounded) {
    const auto percent =
        static_cast<int>(100 * static_cast<double>(done_) / static_cast<double>(*total_));
    line += " of " + amount_in_words(*total_) + " (" + std::to_string(percent) + "%)";
  }
  line += ", " + amount_in_words(static_cast<std::uint64_t>(rate)) + "/s";
  if (bounded) {
    line += ", " +
            duration_in_words(
                static_cast<std::uint64_t>(static_cast<double>(*total_ - done_) / rate) + 1) +
            " left";
  }
  show_progress(line);
}

}  // namespace cpabe::cli
