#pragma once

#include <cstdint>

namespace cpabe {

// One step of a Miller loop over Q: add sign psi^frobenius(Q), or double if the sign is zero.
struct MillerStep {
  std::int8_t sign;
  std::uint8_t frobenius;
};

}  // namespace cpabe
