// One element of Fp12 spread over the SIMD lanes: lane k holds the coefficient of w^k. The products
// in Fp2 that make up one operation then run side by side. The last two lanes hold no meaning.
//
// Every operation is a schoolbook sum, c_k = sum of a_i b_j over i + j = k, with xi b_j in place of
// b_j where i + j = k + 6. That takes more products than Karatsuba's method, but hardly any sums.
#pragma once

#include "engine/field/fp2.hpp"
#include "engine/field/packing.hpp"
#include "engine/field/sextic.hpp"

namespace cpabe {

// Lane i of the result is the lane at from[i], among the sixteen of `low` and `high`.
template <HoldsLanes T>
T gather(LaneBytes from, const T& low, const T& high) {
  T gathered;
  lane_moves.load()->gather(limbs_of(gathered), {limbs_of(low), limbs_of(high)}, vectors_in<T>,
                            from);
  return gathered;
}

// The argument of `gather`, from a list. The lanes that it leaves out take the first one.
constexpr LaneBytes from_lanes(std::initializer_list<unsigned> lanes) {
  LaneBytes bytes = 0;
  for (std::size_t i = 0; i < lanes.size(); ++i) bytes |= LaneBytes{lanes.begin()[i]} << 8 * i;
  return bytes;
}

namespace spread {

// The terms a_i b_j of a product, each as many times as weight(i, j) says: 0, 1 or 2. Every lane
// must get `count` of them.
template <std::size_t count, class Weight>
constexpr std::array<DotTerm, count> terms_of(Weight weight) {
  std::array<DotTerm, count> terms{};
  for (std::size_t k = 0; k < 6; ++k) {
    for (std::size_t i = 0, next = 0; i < 6; ++i) {
      const std::size_t j = (k + 6 - i) % 6;
      if (weight(i, j) == 0) continue;
      terms.at(next).a |= (i + (weight(i, j) == 2 ? lane_count : 0)) << 8 * k;
      terms.at(next++).b |= (j + (i + j >= 6 ? lane_count : 0)) << 8 * k;
    }
  }
  return terms;
}

}  // namespace spread

template <class Fq>
struct Spread {
  using Modulus = typename Fq::Prime::Modulus;
  using Self = const Spread&;

  Packed<Fq> lanes;

  static Spread of(Sextic<Fq> a) {
    return {pack<Fq>({&a[0], &a[1], &a[2], &a[3], &a[4], &a[5], &a[0], &a[0]})};
  }

  Sextic<Fq> whole() const {
    std::array<Fq, 6> c;
    unpack<Fq>(lanes, c);
    return {{c[0], c[2], c[4]}, {c[1], c[3], c[5]}};
  }

  static Spread one() {
    return {select(Choice::of_lanes(1), Packed<Fq>::one(), Packed<Fq>::zero())};
  }

  friend Choice equal(Self a, Self b) { return equal(a.whole(), b.whole()); }

  friend Spread operator*(Self a, Self b) {
    static constexpr auto terms = spread::terms_of<6>([](auto, auto) { return 1; });
    return dot(terms, a.lanes, a.lanes, b);
  }

  // a_i a_j stands for a_j a_i too. The odd lanes would be one term short, so they keep both where
  // i or j is zero.
  friend Spread square(Self a) {
    static constexpr auto terms = spread::terms_of<4>([](std::size_t i, std::size_t j) {
      return i == j || (i * j == 0 && (i + j) % 2 != 0) ? 1 : i < j ? 2 : 0;
    });
    return dot(terms, a.lanes, twice(a.lanes), a);
  }

  // The formula of engine/field/cyclotomic.hpp.
  friend Spread cyclotomic_square(Self a) {
    static constexpr auto terms =
        spread::terms_of<2>([](std::size_t i, std::size_t j) { return i % 3 == j % 3 ? 1 : 0; });
    return {triple_minus(dot(terms, a.lanes, a.lanes, a).lanes, conjugate(a).lanes)};
  }

  // The product with a factor that has only three powers of w. `from` says which of the sixteen
  // lanes of `low` and `high` hold their coefficients.
  template <std::size_t first, std::size_t second, std::size_t third>
  Spread times_sparse(const Packed<Fq>& low, const Packed<Fq>& high,
                      const std::array<std::size_t, 3>& from) const {
    static_assert(first < second && second < third);
    static constexpr auto by_power = spread::terms_of<3>(
        [](std::size_t i, auto) { return i == first || i == second || i == third ? 1 : 0; });
    std::array terms = by_power;
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i].a = from[i] * one_in_each_lane;
    return dot(terms, low, high, *this);
  }

  friend Spread conjugate_if(Choice choice, Self a) {
    constexpr unsigned odd_powers = 0b101010;
    return {negate_if(choice & Choice::of_lanes(odd_powers), a.lanes)};
  }
  friend Spread conjugate(Self a) { return conjugate_if(Choice::yes(), a); }

  // a^p, where lane i of `factors` is w^(i (p - 1)).
  friend Spread frobenius(Self a, Self factors) { return {frobenius(a.lanes) * factors.lanes}; }

 private:
  static Spread dot(std::span<const DotTerm> terms, const Packed<Fq>& low, const Packed<Fq>& high,
                    Self b) {
    Spread sum;
    lane_kernels<Modulus>->fp2_dot(limbs_of(sum), {limbs_of(low), limbs_of(high)}, limbs_of(b),
                                   terms.data(), terms.size());
    return sum;
  }
};

}  // namespace cpabe
