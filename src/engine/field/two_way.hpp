// Two independent products in one call. NEON computes both in the time of one. They are computed in
// turn on other backends, and in extension fields, which already pair their own products.
#pragma once

#include "engine/field/fp.hpp"

namespace cpabe {

template <class F>
struct Two {
  F first, second;
};

// Runs the two-way kernel if the field has one, and else `one_by_one`.
template <class Result, TwoWayKernel* Kernels::*kernel, class F, class OneByOne>
Result two_way(const F& a, const F& b, const F& c, const F& d, OneByOne one_by_one) {
  if constexpr ((built_with_neon || HoldsLanes<F>)&&F::degree == 1) {
    if (TwoWayKernel* const found = kernels<typename F::Modulus>.*kernel) {
      return run_kernel<Result>(found, a, b, c, d);
    }
  }
  return one_by_one();
}

// a b and c d, as the two members of a Result.
template <class Result, class F>
Result products_as(const F& a, const F& b, const F& c, const F& d) {
  return two_way<Result, &Kernels::mul_two>(a, b, c, d, [&] { return Result{a * b, c * d}; });
}

template <class F>
Two<F> two_products(const F& a, const F& b, const F& c, const F& d) {
  return products_as<Two<F>>(a, b, c, d);
}

template <class F>
Two<F> two_squares(const F& a, const F& b) {
  const auto one_by_one = [&] { return Two<F>{square(a), square(b)}; };
  return two_way<Two<F>, &Kernels::mul_two>(a, a, b, b, one_by_one);
}

template <class F>
Two<F> square_and_product(const F& a, const F& b, const F& c) {
  const auto one_by_one = [&] { return Two<F>{square(a), b * c}; };
  return two_way<Two<F>, &Kernels::mul_two>(a, a, b, c, one_by_one);
}

template <class F, class Result = Two<typename F::Wide>>
Result two_wide_products(const F& a, const F& b, const F& c, const F& d) {
  const auto one_by_one = [&] { return Result{mul_wide(a, b), mul_wide(c, d)}; };
  return two_way<Result, &Kernels::mul_two_wide>(a, b, c, d, one_by_one);
}

template <class F, class Result = Two<typename F::Wide>>
Result wide_square_and_product(const F& a, const F& b, const F& c) {
  const auto one_by_one = [&] { return Result{square_wide(a), mul_wide(b, c)}; };
  return two_way<Result, &Kernels::mul_two_wide>(a, a, b, c, one_by_one);
}

// a^2 - b c and a b - c^2, each with one reduction.
template <class F>
F square_minus_product(const F& a, const F& b, const F& c) {
  const auto [squared, product] = wide_square_and_product(a, b, c);
  return reduce(squared - product);
}

template <class F>
F product_minus_square(const F& a, const F& b, const F& c) {
  const auto [squared, product] = wide_square_and_product(c, a, b);
  return reduce(product - squared);
}

}  // namespace cpabe
