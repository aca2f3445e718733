// The neon backend on AArch64: two products at a time, one in each lane (Sanchez and
// Rodriguez-Henriquez, "NEON implementation of an attribute-based encryption scheme", ACNS 2013),
// in a smaller radix than theirs. Operands and results keep the form of every other backend, and
// sums and lone products are left to the integer unit.
#include "asm/aarch64/kernels.hpp"
#include "engine/field/backend_kernels.hpp"
#include "engine/field/columns.hpp"
#include "neon/unit.hpp"

namespace cpabe {
namespace {

template <class Modulus>
struct TwoWay : ArmKernels<Modulus> {
  using Arm = ArmKernels<Modulus>;
  using Arm::n;
  static constexpr std::size_t halves = n * limb_bits / 32;  // an element's 32-bit pieces
  using C = Columns<Neon, Modulus, n * limb_bits>;
  using Digits = typename C::Digits;
  using Sums = typename C::Sums;
  using Digit = Neon::Digit;

  template <std::size_t count>
  [[gnu::always_inline]] static std::array<Digit, count> interleave(const Limb* a, const Limb* b) {
    std::array<Digit, count> pieces;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; i += 2) {
      const uint32x2x2_t both = vtrn_u32(vld1_u32(reinterpret_cast<const std::uint32_t*>(a) + i),
                                         vld1_u32(reinterpret_cast<const std::uint32_t*>(b) + i));
      pieces[i] = both.val[0];
      pieces[i + 1] = both.val[1];
    }
    return pieces;
  }

  // The first lane's number, and after it the second's.
  template <std::size_t count>
  [[gnu::always_inline]] static void separate(Limb* out, const std::array<Digit, count>& pieces) {
    auto* const first = reinterpret_cast<std::uint32_t*>(out);
    CPABE_UNROLLED for (std::size_t i = 0; i < count; i += 2) {
      const uint32x2x2_t both = vtrn_u32(pieces[i], pieces[i + 1]);
      vst1_u32(first + i, both.val[0]);
      vst1_u32(first + count + i, both.val[1]);
    }
  }

  [[gnu::noinline]] static Digits load(const Limb* a, const Limb* b) {
    return recut<32, C::bits, C::count>(interleave<halves>(a, b));
  }

  [[gnu::noinline]] static void store_wide(Limb* out, const Sums& sums) {
    separate(out, recut<C::bits, 32, 2 * halves>(C::carry(sums)));
  }

  [[gnu::noinline]] static void store_reduced(Limb* out, const Sums& sums) {
    typename C::Reduced digits;
    C::reduce(digits, sums);
    separate(out, recut<C::bits, 32, halves, C::last_step_bits>(digits));
    Arm::reduce_once(out, out);
    Arm::reduce_once(out + n, out + n);
  }

  using Store = void(Limb* out, const Sums& sums);

  template <Store* store>
  static void two_products(Limb* out, const Limb* a, const Limb* b, const Limb* c, const Limb* d) {
    Sums sums;
    C::multiply(sums, load(a, c), load(b, d));
    store(out, sums);
  }

  static void two_reductions(Limb* out, const Limb* a) {
    const auto digits =
        recut<32, C::bits, C::steps + C::count>(interleave<2 * halves>(a, a + 2 * n));
    Sums sums;
    CPABE_UNROLLED for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = Neon::widen(digits[i]);
    store_reduced(out, sums);
  }

  // a0 (b0, b1) + a1 (-b1, b0). Karatsuba's three products would take two passes as well, and
  // wide sums after them.
  template <Store* store>
  static void complex_product(Limb* out, const Limb* a, const Limb* b) {
    static constexpr Limbs<n> zero{};
    Limbs<n> minus_b1;
    Arm::sub(minus_b1.data(), zero.data(), b + n);
    const Digits both = load(a, a + n);
    Digits a0, a1;
    CPABE_UNROLLED for (std::size_t i = 0; i < C::count; ++i) {
      a0[i] = vdup_lane_u32(both[i], 0);
      a1[i] = vdup_lane_u32(both[i], 1);
    }
    Sums sums;
    C::multiply(sums, a0, load(b, b + n));
    C::template multiply<true>(sums, a1, load(minus_b1.data(), b));
    store(out, sums);
  }

  // (a0 + a1)(a0 - a1) + 2 a0 a1 u.
  template <Store* store>
  static void complex_square(Limb* out, const Limb* a) {
    Limbs<n> plus, minus, doubled;
    Arm::plain_add(plus.data(), a, a + n);
    Arm::sub(minus.data(), a, a + n);
    Arm::plain_add(doubled.data(), a, a);
    two_products<store>(out, plus.data(), minus.data(), doubled.data(), a + n);
  }
};

// In place of what WithFp2 would compose from single products.
template <class Modulus>
struct NeonKernels : WithFp2<WithProducts<TwoWay<Modulus>>> {
  using T = TwoWay<Modulus>;

  static constexpr BinaryKernel* fp2_mul = T::template complex_product<T::store_reduced>;
  static constexpr UnaryKernel* fp2_square = T::template complex_square<T::store_reduced>;
  static constexpr BinaryKernel* fp2_mul_wide = T::template complex_product<T::store_wide>;
  static constexpr UnaryKernel* fp2_square_wide = T::template complex_square<T::store_wide>;
  static constexpr UnaryKernel* fp2_reduce = T::two_reductions;
};

}  // namespace

template <class Modulus>
Kernels neon_kernels() {
  using T = TwoWay<Modulus>;
  Kernels table = kernels_from<NeonKernels<Modulus>>();
  table.mul_two = T::template two_products<T::store_reduced>;
  table.mul_two_wide = T::template two_products<T::store_wide>;
  return table;
}

#define INSTANTIATE(curve) template Kernels neon_kernels<curve::BaseModulus>();
CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(INSTANTIATE)

}  // namespace cpabe
