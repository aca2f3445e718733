#pragma once

#include "speed/technique.hpp"

namespace cpabe::speed {

// In microseconds, over all the samples of one technique.
struct Timing {
  double least, median;
  double spread;  // the interquartile range
  std::size_t samples;
};

// The techniques take turns, in short rounds, for about this long, so that noise on the machine
// falls on all alike.
std::vector<Timing> measure(std::span<const Technique> techniques, double seconds);

}  // namespace cpabe::speed
