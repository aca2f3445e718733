#include "speed/stopwatch.hpp"

#include <chrono>
#include <limits>

namespace cpabe::speed {
namespace {

// Repeats a short operation until the clock's own cost is negligible.
class Stopwatch {
 public:
  void time(const std::function<void()>& operation) {
    constexpr double shortest_round = 100;  // microseconds
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < repeats_; ++i) operation();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    least_ = std::min(least_, taken.count() / static_cast<double>(repeats_));
    if (taken.count() < shortest_round) repeats_ *= 2;
  }

  double least() const { return least_; }

 private:
  std::size_t repeats_ = 1;
  double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::vector<double> measure(std::span<const Technique> techniques, double seconds) {
  constexpr std::size_t fewest_rounds = 3;
  std::vector<Stopwatch> runs(techniques.size()), baselines(techniques.size());
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (std::size_t round = 0; round < fewest_rounds || std::chrono::steady_clock::now() < end;
       ++round) {
    for (std::size_t i = 0; i < techniques.size(); ++i) {
      // Twice, because the others have pushed its tables out of the cache.
      for (int pass = 0; pass < 2; ++pass) runs[i].time(techniques[i].run);
      for (int pass = 0; pass < 2 && techniques[i].baseline; ++pass) {
        baselines[i].time(techniques[i].baseline);
      }
    }
  }
  std::vector<double> microseconds;
  for (std::size_t i = 0; i < techniques.size(); ++i) {
    const double baseline = techniques[i].baseline ? baselines[i].least() : 0;
    microseconds.push_back((runs[i].least() - baseline) / static_cast<double>(techniques[i].times));
  }
  return microseconds;
}

}  // namespace cpabe::speed
