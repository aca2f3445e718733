// Many inversions for the price of one, and three products each (Montgomery's trick).
#pragma once

#include <span>

#include "engine/field/fp.hpp"

namespace cpabe {

template <class F>
class BatchInverter {
 public:
  // Inverts in place. A zero stays zero and does not affect the others. Returns whether all the
  // values were nonzero.
  Choice invert(std::span<F> values) {
    if (values.empty()) return Choice::yes();
    slots_.resize(values.size());
    Choice all_invertible = Choice::yes();
    for (std::size_t i = 0; i < values.size(); ++i) {
      // In an extension field, only the norms are inverted together, which takes fewer products.
      const Prime factor = in_prime_field(values[i]);
      const Choice zero = is_zero(factor);
      all_invertible &= ~zero;
      slots_[i].factor = select(zero, Prime::one(), factor);
      slots_[i].product = i == 0 ? slots_[i].factor : slots_[i - 1].product * slots_[i].factor;
    }
    Prime rest = inverse(slots_.back().product);
    for (std::size_t i = values.size() - 1; i > 0; --i) {
      values[i] = finish(values[i], rest * slots_[i - 1].product);
      rest *= slots_[i].factor;
    }
    values[0] = finish(values[0], rest);
    return all_invertible;
  }

 private:
  using Prime = typename F::Prime;

  struct Slot {
    Prime factor, product;
  };

  static Prime in_prime_field(const F& value) {
    if constexpr (F::degree == 1) {
      return value;
    } else {
      return norm(value);
    }
  }

  static F finish(const F& value, const Prime& inverse_factor) {
    if constexpr (F::degree == 1) {
      return select(is_zero(value), value, inverse_factor);
    } else {
      return inverse_by_norm(value, inverse_factor);
    }
  }

  SecretVector<Slot> slots_;  // kept between calls: a Miller loop inverts at every step
};

template <class F>
Choice invert_all(std::span<F> values) {
  return BatchInverter<F>().invert(values);
}

}  // namespace cpabe
