// Square roots in constant time: in Fp, Fp2 and Fp4 for p = 3 mod 4, in Fp and Fp3 for p = 5 mod 8.
#pragma once

#include "engine/field/fp3.hpp"
#include "engine/field/fp4.hpp"

namespace cpabe {

template <class F>
struct Root {
  F value;
  Choice exists;
};

namespace roots {

inline constexpr std::size_t window_bits = 5;

// The sliding windows of the public exponent (p - 3) / 4 or (p - 5) / 8, highest first.
template <class M>
struct Windows {
  struct Window {
    std::uint8_t squarings, odd_power_index;
  };

  std::array<Window, M::bits / 3> list{};
  std::size_t count = 0, last_squarings = 0;

  constexpr Windows() {
    for (std::size_t end = M::bits - (M::residue_mod_8 == 5 ? 3 : 2); end > 0;) {
      if (bit_of(M::root_exponent, end - 1) == 0) {
        --end;
        ++last_squarings;
        continue;
      }
      std::size_t start = end > window_bits ? end - window_bits : 0;
      while (bit_of(M::root_exponent, start) == 0) ++start;
      unsigned power = 0;
      for (; end > start; ++last_squarings) power = 2 * power + bit_of(M::root_exponent, --end);
      list[count++] = {static_cast<std::uint8_t>(last_squarings),
                       static_cast<std::uint8_t>(power / 2)};
      last_squarings = 0;
    }
  }
};

template <class F>
void square_repeatedly(F& a, std::size_t times) {
  if constexpr (F::degree == 1) {
    kernels<typename F::Modulus>.square_repeatedly(limbs_of(a), limbs_of(a), times);
  } else {
    while (times-- > 0) a = square(a);
  }
}

template <class F>
F to_root_exponent(const F& a) {
  static constexpr Windows<typename F::Prime::Modulus> windows;
  std::array<F, 1 << (window_bits - 1)> odd_powers;
  const F a_squared = square(a);
  odd_powers[0] = a;
  for (std::size_t i = 1; i < odd_powers.size(); ++i) odd_powers[i] = odd_powers[i - 1] * a_squared;

  F power = odd_powers[windows.list[0].odd_power_index];
  for (std::size_t i = 1; i < windows.count; ++i) {
    square_repeatedly(power, windows.list[i].squarings);
    power *= odd_powers[windows.list[i].odd_power_index];
  }
  if constexpr (windows.last_squarings != 0) square_repeatedly(power, windows.last_squarings);
  return power;
}

// A y with a y^2 = 1, if a is a nonzero square. Otherwise, for p = 3 mod 4, a y^2 is -1 or 0.
template <class M>
Fp<M> inverse_root(const Fp<M>& a) {
  if constexpr (M::residue_mod_8 == 5) {
    // Atkin: 2 is no square, so i is a root of -1, and (i - 1)^2 = -2 i.
    const Fp<M> doubled = twice(a), b = to_root_exponent(doubled), i = doubled * square(b);
    return b * i - b;
  } else {
    static_assert(M::residue_mod_8 % 4 == 3);
    return to_root_exponent(a);
  }
}

// The complex method, with no inversion: one of t = (a0 + s) / 2 and -t is a square, and it is the
// square of one coefficient of the root.
template <class M>
Fp2<M> from_root_of_norm(const Fp2<M>& a, const Fp<M>& s) {
  const Fp<M> mean = half(a.c0 + s);
  const Fp<M> t = select(is_zero(mean), a.c0, mean);
  const Fp<M> y = inverse_root(t), x = t * y, other = half(a.c1 * y);
  return select(equal(square(x), t), Fp2<M>{x, other}, Fp2<M>{-other, x});
}

}  // namespace roots

// Where a has no root and p = 3 mod 4, the value is a root of -a.
template <class M>
Root<Fp<M>> sqrt(const Fp<M>& a) {
  const Fp<M> root = a * roots::inverse_root(a);
  return {root, equal(square(root), a)};
}

template <class M>
Root<Fp2<M>> sqrt(const Fp2<M>& a) {
  const Root<Fp<M>> s = sqrt(norm(a));
  return {roots::from_root_of_norm(a, s.value), s.exists};
}

// With n = 1 + p + p^2, a^n is the norm, so a^((n + 1) / 2) = a (a^((p + 1) / 2))^p is a root of a
// times that.
template <class M>
Root<Fp3<M>> sqrt(const Fp3<M>& a) {
  static_assert(M::residue_mod_8 == 5);  // so (p + 1) / 2 is 4 times the root exponent, and 3
  const Fp3<M> power = square(square(roots::to_root_exponent(a)) * a) * a;
  const Fp3<M> root = a * frobenius(power) * roots::inverse_root(norm(a));
  return {root, equal(square(root), a)};
}

// The complex method again. With s a root of the norm in Fp2, t = (a0 + s) / 2 is the square of the
// root's first coefficient, or else 1 + u times that of its second.
template <class M>
Root<Fp4<M>> sqrt(const Fp4<M>& a) {
  const Fp2<M> mean = half(a.c0 + sqrt(norm_in_base(a)).value);
  const Fp2<M> t = select(is_zero(mean), a.c0, mean);
  const Choice first = sqrt(norm(t)).exists;
  const Fp2<M> x = sqrt(select(first, t, over_xi(t))).value, other = half(a.c1) * inverse(x);
  const Fp4<M> root = select(first, Fp4<M>{x, other}, Fp4<M>{other, x});
  return {root, equal(square(root), a)};
}

template <class F>
Choice is_square(const F& a) {
  if constexpr (F::degree == 1) {
    return sqrt(a).exists;
  } else {
    return sqrt(norm(a)).exists;
  }
}

// A root of a if it has one, and else of z a, for the price of one. z is not a square, and
// `root_of_minus_norm_z` lies in Fp.
template <class F>
Root<F> sqrt_of_either(const F& a, const F& z, const F& root_of_minus_norm_z) {
  if constexpr (F::degree == 1) {
    const Root<F> root = sqrt(a);
    return {select(root.exists, root.value, root.value * root_of_minus_norm_z), root.exists};
  } else {
    const auto s = sqrt_of_either(norm(a), z.c0, root_of_minus_norm_z.c0);
    return {roots::from_root_of_norm(select(s.exists, a, z * a), s.value), s.exists};
  }
}

}  // namespace cpabe
