#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>

namespace cpabe::cli {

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

}  // namespace cpabe::cli
