#include "cli/ui/report.hpp"

#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "base/text.hpp"
#include "cli/options/options.hpp"
#include "io/system.hpp"

namespace cpabe::cli {
namespace {

bool is_quiet = false;

// Progress comes from whichever thread is reading.
std::mutex terminal_mutex;
std::size_t progress_width = 0;
thread_local std::string* held_messages = nullptr;

void write_over_progress(const std::string& text, bool is_progress) {
  if (held_messages != nullptr && !is_progress && !text.empty()) {
    *held_messages += text;
    return;
  }
  const std::lock_guard lock(terminal_mutex);
  const std::string erase =
      progress_width == 0 ? "" : "\r" + std::string(progress_width, ' ') + "\r";
  progress_width = is_progress ? text.size() : 0;
  std::fputs((erase + text).c_str(), stderr);
}

// The codes are those of ECMA-48.
constexpr const char *bold = "1", *red = "1;31", *yellow = "1;33", *cyan = "36";

std::string styled(int stream, const char* code, const std::string& text) {
  if (isatty(stream) == 0 || from_environment("NO_COLOR") ||
      from_environment("TERM").value_or("dumb") == "dumb") {
    return text;
  }
  return "\x1b[" + std::string(code) + "m" + text + "\x1b[0m";
}

std::string duration_in_words(std::uint64_t seconds) {
  if (seconds < 100) return std::to_string(seconds) + " s";
  if (seconds < 6000) return std::to_string((seconds + 30) / 60) + " min";
  return std::to_string(seconds / 3600) + " h " + std::to_string(seconds / 60 % 60) + " min";
}

}  // namespace

void clear_progress() { write_over_progress("", false); }

HoldMessages::HoldMessages(std::string& held) { held_messages = &held; }
HoldMessages::~HoldMessages() { held_messages = nullptr; }

void say_held(const std::string& held) {
  if (!held.empty()) write_over_progress(held, false);
}

void print(std::string_view text) {
  clear_progress();
  try {
    io::write_all(STDOUT_FILENO, bytes_of(text), "standard output");
  } catch (const io::BrokenPipe&) {
    throw ReaderGone();
  }
}

std::string heading(const std::string& text) { return styled(STDOUT_FILENO, bold, text); }

void set_quiet(bool quiet) { is_quiet = quiet; }

void note(const std::string& line) {
  if (!is_quiet) write_over_progress("cpabe: " + line + "\n", false);
}

void warn(const std::string& line) {
  write_over_progress(styled(STDERR_FILENO, yellow, "cpabe: warning:") + " " + line + "\n", false);
}

void warn_of_some(const std::vector<std::string>& warnings) {
  constexpr std::size_t most_listed = 20;
  for (std::size_t i = 0; i < std::min(warnings.size(), most_listed); ++i) warn(warnings[i]);
  if (warnings.size() > most_listed) {
    warn("and " + with_commas(warnings.size() - most_listed) + " more like these");
  }
}

int report(const Error& error) {
  write_over_progress(
      styled(STDERR_FILENO, red, "cpabe:") + " " +
          (error.subject().empty() ? "" : error.subject() + ": ") + error.what() + "\n" +
          error.detail() +
          (error.hint().empty() ? ""
                                : styled(STDERR_FILENO, cyan, "hint:") + " " + error.hint() + "\n"),
      false);
  return static_cast<int>(error.failure());
}

Progress::Progress(Unit unit, std::optional<std::uint64_t> total)
    : unit_(unit), total_(total), enabled_(!is_quiet && isatty(STDERR_FILENO) != 0) {}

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
  write_over_progress(line, true);
}

}  // namespace cpabe::cli
