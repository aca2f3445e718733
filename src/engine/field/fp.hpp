// A prime field in Montgomery form.
//
// Formulas elsewhere are written over any type with this file's free functions, select, is_zero
// and equal. Sums of wide products are reduced once: the lazy reduction of Aranha et al.
#pragma once

#include <bit>
#include <cstring>

#include "engine/field/digits.hpp"
#include "engine/field/inverse.hpp"
#include "engine/field/portable.hpp"

namespace cpabe {

// A curve's engine installs the active backend's kernels here before its first use.
template <class Modulus>
constinit inline Kernels kernels = portable_kernels<Modulus>;
template <class Modulus>
constinit inline Kernels kernels<Lanes<Modulus>>{};
template <class Modulus>
constinit inline Kernels kernels<Digits<Modulus>>{};

// Multiplies an element or a wide value by a small public constant, using additions.
template <int factor, class F>
F times(const F& value) {
  static_assert(factor != 0);
  if constexpr (factor < 0) {
    return F{} - times<-factor>(value);
  } else if constexpr (factor == 1) {
    return value;
  } else if constexpr (factor == 2) {
    return value + value;
  } else if constexpr (factor % 2 == 0) {
    return times<2>(times<factor / 2>(value));
  } else {
    return times<factor - 1>(value) + value;
  }
}

// a + factor b, for a small public constant.
template <int factor, class F>
F add_times(const F& a, const F& b) {
  if constexpr (factor == 0) {
    return a;
  } else if constexpr (factor == 1) {
    return a + b;
  } else if constexpr (factor < 0) {
    return a - times<-factor>(b);
  } else {
    return a + times<factor>(b);
  }
}

template <class M>
struct Fp {
  using Modulus = M;
  using Prime = Fp;
  static constexpr std::size_t degree = 1;
  static constexpr std::size_t limb_count = M::radix.size();
  static constexpr std::size_t byte_count = (M::bits + 7) / 8;
  using Integer = std::remove_const_t<decltype(M::value)>;

  static constexpr std::size_t alignment = InLanes<M> ? 64 : alignof(Limb);

  alignas(alignment) Limbs<limb_count> limbs;

  struct Wide {
    alignas(alignment) Limbs<(InDigits<M> ? 1 : 2) * limb_count> limbs;

    friend Wide operator+(const Wide& a, const Wide& b) {
      return run_kernel<Wide>(kernels<M>.wide_add, a, b);
    }
    friend Wide operator-(const Wide& a, const Wide& b) {
      return run_kernel<Wide>(kernels<M>.wide_sub, a, b);
    }
    friend Wide times_xi(const Wide& a) { return times<M::xi[0]>(a); }
    friend bool is_in_range(const Wide& a) {
      return top_is_in_range(a.limbs.data() + a.limbs.size() - limb_count);
    }
    friend Fp reduce(const Wide& a) { return run_kernel<Fp>(kernels<M>.reduce, a); }
  };

  static constexpr Fp zero() { return {}; }
  static constexpr Fp one() { return {M::radix}; }

  // Takes a value in Montgomery form, as the build's generator script writes it.
  static constexpr Fp constant(const Integer& stored) {
    if constexpr (InLanes<M>) {
      return {lanes::in_every_lane<M>(lanes::change_radix<M>(stored))};
    } else if constexpr (InDigits<M>) {
      return {M::cut(M::change_radix(stored))};
    } else {
      return {stored};
    }
  }

  // Any integer of this many limbs, modulo p.
  static Fp from_integer(const Integer& value) {
    if constexpr (InDigits<M>) {
      return to_digits(Fp<typename M::Plain>::from_integer(value));
    } else {
      return over_radix(value) * Fp{M::radix_cubed};
    }
  }

  // Big-endian bytes of any length, modulo p.
  static Fp from_bytes(ByteView bytes) {
    constexpr std::size_t n = M::value.size();
    static constexpr Fp shift = constant(M::radix_squared);
    const std::size_t head = bytes.size() % sizeof(Integer);
    Fp value = from_integer(limbs_from_bytes<n>(bytes.first(head)));
    for (std::size_t at = head; at < bytes.size(); at += sizeof(Integer)) {
      value = value * shift + from_integer(limbs_from_bytes<n>(bytes.subspan(at, sizeof(Integer))));
    }
    return value;
  }

  Integer to_integer() const {
    if constexpr (InDigits<M>) {
      return M::join((*this * Fp{{1}}).limbs);
    } else {
      return over_radix(limbs).limbs;
    }
  }

  Choice lowest_bit() const {
    if constexpr (InLanes<M>) {
      const auto integer = over_radix(limbs).limbs;
      unsigned odd = 0;
      for (std::size_t i = 0; i < lane_count; ++i) odd |= (integer[i * 64 / limb_bits] & 1) << i;
      return Choice::of_lanes(odd);
    } else {
      return Choice::from_bit(to_integer()[0] & 1);
    }
  }

  friend Fp operator+(const Fp& a, const Fp& b) { return run_kernel<Fp>(kernels<M>.add, a, b); }
  friend Fp operator-(const Fp& a, const Fp& b) { return run_kernel<Fp>(kernels<M>.sub, a, b); }
  friend Fp operator*(const Fp& a, const Fp& b) { return run_kernel<Fp>(kernels<M>.mul, a, b); }
  friend Fp square(const Fp& a) { return run_kernel<Fp>(kernels<M>.square, a); }
  friend Fp half(const Fp& a) { return run_kernel<Fp>(kernels<M>.half, a); }
  friend Fp twice(const Fp& a) { return a + a; }
  friend Fp times_xi(const Fp& a) { return times<M::xi[0]>(a); }  // where the twist lies over Fp

  friend Fp operator-(const Fp& a) {
    static constexpr Fp nothing{};
    return nothing - a;
  }

  friend Wide mul_wide(const Fp& a, const Fp& b) {
    return run_kernel<Wide>(kernels<M>.mul_wide, a, b);
  }
  friend Wide square_wide(const Fp& a) { return run_kernel<Wide>(kernels<M>.square_wide, a); }

  Fp& operator*=(const Fp& other) {
    kernels<M>.mul(limbs.data(), limbs.data(), other.limbs.data());
    return *this;
  }

  friend bool is_in_range(const Fp& a) { return top_is_in_range(a.limbs.data()); }

  friend const Fp& frobenius(const Fp& a) { return a; }

  // The product of a's conjugates other than a itself, so that a times it is the norm.
  friend Fp other_conjugates(const Fp& /*a*/) { return one(); }

  // For CPABE_EXPECT: checks that a number is below p, by its highest limb or vector only. That is
  // cheap enough to do before each kernel, and still catches most missed reductions.
  static bool top_is_in_range(const Limb* number) {
    if constexpr (InLanes<M>) {
      static constexpr std::uint64_t top = pieces_of<lane_bits, M::vectors>(M::value).back();
      std::array<std::uint64_t, lane_count> tops;
      std::memcpy(tops.data(), number + limb_count - limbs_in_vector, sizeof tops);
      return *std::max_element(tops.begin(), tops.end()) <= top;
    } else if constexpr (InDigits<M>) {
      return number[M::digit_count - 1] <= M::cut(M::value)[M::digit_count - 1];
    } else {
      return number[limb_count - 1] <= M::value.back();
    }
  }

 private:
  static Fp over_radix(const Limbs<limb_count>& value) {
    Wide wide{};
    std::copy(value.begin(), value.end(), wide.limbs.begin());
    return reduce(wide);
  }
};

// The inverse of zero is zero.
template <class M>
Fp<M> inverse(const Fp<M>& a) {
  // Dividing R^3 by a R and reducing leaves R / a.
  typename Fp<M>::Wide quotient;
  const Choice negated = Divsteps<M>::divide(quotient.limbs, M::radix_cubed, a.limbs);
  const Fp<M> magnitude = reduce(quotient);
  return select(negated, -magnitude, magnitude);
}

// Cuts an element into digits, and multiplies by a constant to change its Montgomery radix.
template <class M>
Fp<Digits<M>> to_digits(const Fp<M>& a) {
  static constexpr auto factor = Fp<Digits<M>>::constant(Digits<M>::change_radix(M::radix));
  return Fp<Digits<M>>{Digits<M>::cut(a.limbs)} * factor;
}

template <class M>
Fp<Digits<M>> inverse(const Fp<Digits<M>>& a) {
  static constexpr Fp<Digits<M>> plain_radix{Digits<M>::cut(M::radix)};
  return to_digits(inverse(Fp<M>{Digits<M>::join((a * plain_radix).limbs)}));
}

// An element's coefficients over the prime field, lowest power first and innermost field first.
template <class F>
using Coefficients = std::array<typename F::Prime, F::degree>;

template <class F>
Coefficients<F> coefficients_of(const F& value) {
  return std::bit_cast<Coefficients<F>>(value);
}

template <class F>
F negate_if(Choice choice, const F& value) {
  return select(choice, -value, value);
}

// sgn0 of RFC 9380: whether the first coefficient that is not zero is odd.
template <class F>
Choice is_odd(const F& value) {
  Choice odd = Choice::no(), all_zero = Choice::yes();
  for (const auto& coefficient : coefficients_of(value)) {
    odd = odd | (all_zero & coefficient.lowest_bit());
    all_zero &= is_zero(coefficient);
  }
  return odd;
}

}  // namespace cpabe
