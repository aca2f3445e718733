#include "constant_time/plain_lanes.hpp"

#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"
#include "engine/field/lane_kernels.hpp"
#include "engine/pairing/registry.hpp"

namespace cpabe::testing {
namespace {

// One lane at a time, in a plain register.
struct PlainUnit {
  using Vector = std::uint64_t __attribute__((vector_size(8)));
  using Digit = Vector;

  static Digit narrow(Vector value) { return value & 0xffff'ffff; }
  static Vector widen(Digit value) { return value; }
  static Digit multiply_low(Digit a, Digit b) { return a * b; }
  static Vector multiply_add(Vector sum, Digit a, Digit b) { return sum + a * b; }
  static unsigned top_bits(Vector a) { return a[0] >> 63; }

  static Vector conceal(Vector value) {
    std::uint64_t word = value[0];
    asm("" : "+r"(word));
    return Vector{word};
  }

  template <int bits>
  static Vector add_carry(Vector sum, Vector below) {
    return sum + (below >> bits);
  }
};

template <class Modulus>
void install() {
  // With the cost of the best real lanes, so that they are used as early.
  static constexpr LaneKernels table = lane_kernels_from<PlainUnit, Modulus>(2);
  install_lanes<Modulus>(&table);
}

}  // namespace

void install_plain_lanes() {
  for (const CurveInfo& curve : all_curves()) curve.engine();  // which installs its own, once
#define INSTALL(curve) install<curve::BaseModulus>();
  CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(INSTALL)
}

}  // namespace cpabe::testing
