// Shamir's secret sharing (CACM 22(11), 1979) over the scalars of ristretto255, in constant time.
#pragma once

#include "base/bytes.hpp"

namespace cpabe::format {

// A random polynomial f of degree `threshold` - 1, as f(0), f(1), ..., f(count).
std::vector<Secret> random_sharing(std::size_t threshold, std::size_t count);

struct SharingPoint {
  std::size_t x;  // public, and not 0
  Secret y;
};

// f(0) for the polynomial of least degree through the points, whose x must differ.
Secret interpolate_at_zero(std::span<const SharingPoint> points);

}  // namespace cpabe::format
