// What `cpabe speed` and the benchmarks time, and how.
#pragma once

#include "abe/scheme.hpp"

namespace cpabe::abe {

// The rows of Table II of Zavattoni et al., and their kin.
std::vector<Technique> building_blocks(const Engine& engine);

// The rows of their Table IV, on their terms: tables built, points decoded, an AND of 6 and of 20.
std::vector<Technique> protocol_steps(const CurveInfo& curve, const Scheme& scheme);

// The least microseconds that each took. They take turns, in short rounds, for about this long, so
// that noise on the machine falls on all alike.
std::vector<double> measure(std::span<const Technique> techniques, double seconds);

}  // namespace cpabe::abe
