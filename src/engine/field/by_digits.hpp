// Products of the vectors of engine/field/lanes.hpp, for a unit that multiplies 32 bits by 32.
#pragma once

#include "engine/field/columns.hpp"

namespace cpabe {

// Results are below 2p or p R, and a vector may hold carries that are yet to be passed on.
template <class Unit, class M>
struct ByDigits {
  static constexpr std::size_t n = Lanes<M>::vectors;
  using C = Columns<Unit, M, n * lane_bits>;
  using Product = typename C::Sums;
  template <std::size_t count>
  using Vectors = std::array<typename Unit::Vector, count>;

  // Whether a Product is just the vectors of a wide value, with its carries yet to be passed on.
  // Such a multiplier also has the single steps of its reduction, as `clear` and `upper`.
  static constexpr bool works_on_vectors = false;

  [[gnu::always_inline]] static void multiply(Product& out, const Vectors<n>& a,
                                              const Vectors<n>& b) {
    C::multiply(out, digits_of(a), digits_of(b));
  }

  [[gnu::always_inline]] static void multiply_onto(Vectors<2 * n>& sum, const Vectors<n>& a,
                                                   const Vectors<n>& b) {
    Product product;
    multiply(product, a, b);
    const Vectors<2 * n> term = to_vectors(product);
    CPABE_UNROLLED for (std::size_t i = 0; i < 2 * n; ++i) sum[i] += term[i];
  }

  [[gnu::always_inline]] static void square(Product& out, const Vectors<n>& a) {
    C::square(out, digits_of(a));
  }

  [[gnu::always_inline]] static void from_vectors(Product& out, const Vectors<2 * n>& wide) {
    out = recut<lane_bits, C::bits, C::steps + C::count>(wide);
  }

  [[gnu::always_inline]] static Vectors<2 * n> to_vectors(const Product& product) {
    return recut<C::bits, lane_bits, 2 * n>(widened(C::carry(product)));
  }

  [[gnu::always_inline]] static Vectors<n> reduce(const Product& product) {
    typename C::Reduced digits;
    C::reduce(digits, product);
    return recut<C::bits, lane_bits, n, C::last_step_bits>(widened(digits));
  }

  [[gnu::always_inline]] static Vectors<n> reduce_product(const Product& product) {
    return reduce(product);
  }

 private:
  [[gnu::always_inline]] static typename C::Digits digits_of(const Vectors<n>& a) {
    const Vectors<C::count> pieces = recut<lane_bits, C::bits, C::count>(a);
    typename C::Digits digits;
    CPABE_UNROLLED for (std::size_t i = 0; i < C::count; ++i) digits[i] = Unit::narrow(pieces[i]);
    return digits;
  }

  template <std::size_t count>
  [[gnu::always_inline]] static Vectors<count> widened(
      const std::array<typename Unit::Digit, count>& digits) {
    Vectors<count> vectors;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) vectors[i] = Unit::widen(digits[i]);
    return vectors;
  }
};

}  // namespace cpabe
