#pragma once

#include "speed/technique.hpp"

namespace cpabe::speed {

// The least microseconds that each took. They take turns, in short rounds, for about this long, so
// that noise on the machine falls on all alike.
std::vector<double> measure(std::span<const Technique> techniques, double seconds);

}  // namespace cpabe::speed
