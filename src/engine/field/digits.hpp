// A field whose elements stay in short digits from decoding to encoding.
//
// Fp<Digits<M>> has the kernels of kernels.hpp, but each 32-bit limb holds a digit of 28 or 29
// bits, and with n digits R = 2^(n digit_bits). An element is still below p and has only one form,
// so it is compared and selected like any other. A wide value is simply a reduced element: a sum of
// double-width values would add as much time as lazy reduction would save.
#pragma once

#include "engine/field/lanes.hpp"

namespace cpabe {

// ARMv7 and WebAssembly gain from it. On AArch64 the integer unit multiplies faster than NEON does.
#ifdef CPABE_HAS_DIGITS
inline constexpr bool built_with_digits = true;
#else
inline constexpr bool built_with_digits = false;
#endif

template <class Modulus>
inline constexpr bool has_digits = built_with_digits&& Modulus::has_all_kernels;

template <class M>
struct Digits : M {
  using Plain = M;
  using Integer = std::remove_const_t<decltype(M::value)>;
  // A spare limb, which is zero, lets a kernel move two at a time.
  using Stored = Limbs<M::digit_count + M::digit_count % 2>;

  // Cuts an integer that is below R.
  static constexpr Stored cut(const Integer& value) {
    Stored digits{};
    for (std::size_t i = 0; i < M::digit_count; ++i) {
      const std::size_t limb = i * M::digit_bits / limb_bits;
      DoubleLimb both = value[limb];
      if (limb + 1 < value.size()) both |= DoubleLimb{value[limb + 1]} << limb_bits;
      digits[i] = (both >> i * M::digit_bits % limb_bits) % (Limb{1} << M::digit_bits);
    }
    return digits;
  }

  static constexpr Integer join(const Stored& digits) {
    Integer value{};
    for (std::size_t i = 0; i < M::digit_count; ++i) {
      const std::size_t limb = i * M::digit_bits / limb_bits;
      const DoubleLimb both = DoubleLimb{digits[i]} << i * M::digit_bits % limb_bits;
      value[limb] |= static_cast<Limb>(both);
      if (limb + 1 < value.size()) value[limb + 1] |= static_cast<Limb>(both >> limb_bits);
    }
    return value;
  }

  // Converts a constant from the ordinary Montgomery form to this one.
  static constexpr Integer change_radix(const Integer& value) {
    return cpabe::change_radix<M>(value, M::digit_count * M::digit_bits);
  }

  static constexpr Stored radix = cut(change_radix(M::radix));
};

template <class M>
concept InDigits = requires {
  typename M::Plain;
};

template <class T>
inline constexpr bool is_over_digits = false;
template <class M>
inline constexpr bool is_over_digits<Digits<M>> = true;
template <template <class> class Outer, class Inner>
inline constexpr bool is_over_digits<Outer<Inner>> = is_over_digits<Inner>;

// Reads all `count` entries of `size` limbs, and copies out the one at `index`. The backend
// defines it.
void scan_digits(Limb* out, const Limb* table, std::size_t size, std::size_t count, unsigned index);

}  // namespace cpabe
