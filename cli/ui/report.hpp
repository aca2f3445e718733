// One voice for all output. Data goes to standard output, and all else to standard error.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace cpabe::cli {

// Thrown by `print` when a program such as `head` has read enough. It needs no message.
struct ReaderGone {};

void print(std::string_view text);

// In bold, if standard output is a terminal and NO_COLOR is not set.
std::string heading(const std::string& text);

void set_quiet(bool quiet);
void note(const std::string& line);  // not when quiet
void warn(const std::string& line);
void warn_of_some(const std::vector<std::string>& warnings);  // and counts the rest
int report(const Error& error);                               // returns its exit code

// While this lives, what its thread would say goes to the end of `held`, to be said in its turn.
class HoldMessages {
 public:
  explicit HoldMessages(std::string& held);
  ~HoldMessages();
};

void say_held(const std::string& held);

// With several files each is tried, each failure is reported, and the first gives the exit code.
class Outcome {
 public:
  void fail(const Error& error) {
    const int code = report(error);
    if (code_ == 0) code_ = code;
  }

  template <class Work>
  void attempt(const std::string& subject, Work work) {
    try {
      work();
    } catch (const Error& error) {
      fail(error.about(subject));
    }
  }

  int code() const { return code_; }

 private:
  int code_ = 0;
};

// A line with the rate and the time left, once work has gone on for a while on a terminal. Any
// thread may call it.
class Progress {
 public:
  enum class Unit { bytes, keys };

  Progress(Unit unit, std::optional<std::uint64_t> total);
  ~Progress();

  void advance(std::uint64_t amount);
  // Work that turns out not to be needed.
  void discount(std::uint64_t amount);

 private:
  using Clock = std::chrono::steady_clock;

  std::string amount_in_words(std::uint64_t amount) const;

  std::mutex mutex_;
  Unit unit_;
  std::optional<std::uint64_t> total_;
  std::uint64_t done_ = 0;
  bool enabled_;
  std::optional<Clock::time_point> start_;
  Clock::time_point next_;
};

// Takes the line of progress away, before something else is written to the terminal.
void clear_progress();

}  // namespace cpabe::cli
