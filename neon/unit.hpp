// NEON as the Unit of engine/field/columns.hpp, with two lanes.
#pragma once

#include <arm_neon.h>

namespace cpabe {
// Nameless, so that all that is built on it stays out of reach of baseline code.
namespace {

struct Neon {
  using Vector = uint64x2_t;
  using Digit = uint32x2_t;

  static Digit narrow(Vector value) { return vmovn_u64(value); }
  static Vector widen(Digit value) { return vmovl_u32(value); }
  static Vector multiply_add(Vector sum, Digit a, Digit b) { return vmlal_u32(sum, a, b); }
  static Digit multiply_low(Digit a, Digit b) { return vmul_u32(a, b); }

  template <int bits>
  static Vector add_carry(Vector sum, Vector below) {
    return vsraq_n_u64(sum, below, bits);
  }
};

}  // namespace
}  // namespace cpabe
