// Square roots in Fp and Fp2, for p = 3 mod 4, in constant time.
#pragma once

#include "field/fp2.hpp"

namespace cpabe {

template <class F>
struct Root {
  F value;
  Choice exists;
};

namespace roots {

inline constexpr std::size_t window_bits = 5;

// The sliding windows of the public exponent (p - 3) / 4, highest first.
template <class M>
struct Windows {
  struct Window {
    std::uint8_t squarings, odd_power_index;
  };

  std::array<Window, M::bits / 3> list{};
  std::size_t count = 0, last_squarings = 0;

  constexpr Windows() {
    for (std::size_t end = M::bits - 2; end > 0;) {
      if (bit_of(M::quarter, end - 1) == 0) {
        --end;
        ++last_squarings;
        continue;
      }
      std::size_t start = end > window_bits ? end - window_bits : 0;
      while (bit_of(M::quarter, start) == 0) ++start;
      unsigned power = 0;
      for (; end > start; ++last_squarings) power = 2 * power + bit_of(M::quarter, --end);
      list[count++] = {static_cast<std::uint8_t>(last_squarings),
                       static_cast<std::uint8_t>(power / 2)};
      last_squarings = 0;
    }
  }
};

// y = a^((p - 3) / 4). Then a y^2 is the Legendre symbol of a, and a y a root of a or of -a.
template <class M>
Fp<M> inverse_root(const Fp<M>& a) {
  static_assert(M::value[0] % 4 == 3);
  static constexpr Windows<M> windows;
  std::array<Fp<M>, 1 << (window_bits - 1)> odd_powers;
  const Fp<M> a_squared = square(a);
  odd_powers[0] = a;
  for (std::size_t i = 1; i < odd_powers.size(); ++i) odd_powers[i] = odd_powers[i - 1] * a_squared;

  Fp<M> power = odd_powers[windows.list[0].odd_power_index];
  for (std::size_t i = 1; i < windows.count; ++i) {
    kernels<M>.square_repeatedly(limbs_of(power), limbs_of(power), windows.list[i].squarings);
    power *= odd_powers[windows.list[i].odd_power_index];
  }
  if constexpr (windows.last_squarings != 0) {
    kernels<M>.square_repeatedly(limbs_of(power), limbs_of(power), windows.last_squarings);
  }
  return power;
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

// Where a has no root, the value is a root of -a.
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
