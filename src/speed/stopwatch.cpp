#include "speed/stopwatch.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace cpabe::speed {
namespace {

// Repeats a short operation until the clock's own cost is negligible.
class Stopwatch {
 public:
  // The first pass also brings back the tables that other techniques have pushed out of the cache,
  // and may make the inputs, so only the second is a sample.
  void time(const std::function<void()>& operation) {
    constexpr double shortest_pass = 100;  // microseconds
    while (pass(operation) < shortest_pass) repeats_ *= 2;
    const double taken = pass(operation);
    samples_.push_back(taken / static_cast<double>(repeats_));
  }

  Timing timing() {
    if (samples_.empty()) return {};
    std::ranges::sort(samples_);
    const auto quartile = [&](std::size_t which) {
      const std::size_t at = (samples_.size() - 1) * which;
      return std::lerp(samples_[at / 4], samples_[(at + 3) / 4], static_cast<double>(at % 4) / 4);
    };
    return {samples_[0], quartile(2), quartile(3) - quartile(1), samples_.size()};
  }

 private:
  double pass(const std::function<void()>& operation) const {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < repeats_; ++i) operation();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  }

  std::size_t repeats_ = 1;
  std::vector<double> samples_;
};

}  // namespace

std::vector<Timing> measure(std::span<const Technique> techniques, double seconds) {
  constexpr std::size_t fewest_rounds = 3;
  std::vector<Stopwatch> runs(techniques.size()), baselines(techniques.size());
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (std::size_t round = 0; round < fewest_rounds || std::chrono::steady_clock::now() < end;
       ++round) {
    for (std::size_t i = 0; i < techniques.size(); ++i) {
      runs[i].time(techniques[i].run);
      if (techniques[i].baseline) baselines[i].time(techniques[i].baseline);
    }
  }
  std::vector<Timing> timings;
  for (std::size_t i = 0; i < techniques.size(); ++i) {
    const Timing run = runs[i].timing(), baseline = baselines[i].timing();
    const auto times = static_cast<double>(techniques[i].times);
    timings.push_back({(run.least - baseline.least) / times, (run.median - baseline.median) / times,
                       run.spread / times, run.samples});
  }
  return timings;
}

}  // namespace cpabe::speed
