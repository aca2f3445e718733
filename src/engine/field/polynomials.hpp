// The polynomials of a threshold: their values at 1, 2, 3, ..., and the Lagrange weights that give
// the value at 0 back. No point is above 65,535.
#pragma once

#include <map>

#include "base/threads.hpp"
#include "engine/field/batch_inverse.hpp"
#include "engine/field/convolution.hpp"

namespace cpabe {

template <class F>
class Polynomials {
 public:
  // In constant time. There are at least as many points as coefficients, which come lowest first.
  static SecretVector<F> values_of(std::span<const F> coefficients, std::size_t count) {
    CPABE_EXPECT(coefficients.size() <= count && count < 0xffff);
    if constexpr (F::Modulus::has_root_of_unity) {
      if (coefficients.size() > 8 * most_by_horner) return Halving(count).run(coefficients, count);
    }
    return by_horner(coefficients, count);
  }

  // The weight of x is prod(y) / (x prod(y - x)), over all points y and all other points y. They
  // are ascending.
  static std::vector<F> weights_vartime(std::span<const std::uint32_t> points) {
    CPABE_EXPECT(std::is_sorted(points.begin(), points.end()));
    if (points.empty()) return {};
    CPABE_EXPECT(points.front() >= 1 && points.back() <= 0xffff);
    std::vector<F> weights =
        points.back() < 2 * points.size() ? weights_by_gaps(points) : weights_by_points(points);
    for (std::size_t i = 1; i < weights.size(); i += 2) weights[i] = -weights[i];
    return weights;
  }

 private:
  static constexpr double step_microseconds = 0.02;        // of one Montgomery step, roughly
  static constexpr std::size_t per_limb = limb_bits / 16;  // factors of 16 bits
  static constexpr std::size_t most_by_horner = 256;       // in a piece of a longer one
  using Portable = PortableFp<typename F::Modulus>;

  // n! and its inverse, for each n up to `last`.
  struct Factorials {
    explicit Factorials(std::size_t last) : of(last + 1, F::one()), over(last + 1) {
      F n = F::zero();
      for (std::size_t i = 1; i <= last; ++i) of[i] = of[i - 1] * (n = n + F::one());
      over[last] = inverse(of[last]);
      for (std::size_t i = last; i > 0; --i, n = n - F::one()) over[i - 1] = over[i] * n;
    }

    std::vector<F> of, over;
  };

  // Horner's rule in x^k, on blocks of k coefficients, where x^k still fits a limb. Each step also
  // divides by the limb's radix, so block j comes in multiplied by its (j + 1)-th power.
  static SecretVector<F> by_horner(std::span<const F> coefficients, std::size_t count) {
    const std::size_t blocks = (coefficients.size() + per_limb - 1) / per_limb;
    SecretVector<F> scaled(blocks * per_limb), values(count);
    F power = F::one();
    const F radix = F::from_integer({0, 1});
    for (std::size_t j = 0; j < coefficients.size(); ++j) {
      if (j % per_limb == 0) power *= radix;
      scaled[j] = coefficients[j] * power;
    }
    for_each_slice(count, step_microseconds * static_cast<double>(blocks),
                   [&](std::size_t first, std::size_t size) {
                     for (std::size_t j = blocks; j-- > 0;) {
                       for (std::size_t i = first; i < first + size; ++i) {
                         horner_step(values[i], &scaled[j * per_limb], static_cast<Limb>(i + 1));
                       }
                     }
                   });
    return values;
  }

  // 1 + x + ... + x^k < (x + 1)^k, which fits a limb.
  static void horner_step(F& value, const F* block, Limb x) {
    std::array<const Limb*, per_limb + 1> terms;
    std::array<Limb, per_limb + 1> powers;
    for (std::size_t i = 0; i <= per_limb; ++i) {
      terms[i] = limbs_of(i < per_limb ? block[i] : value);
      powers[i] = i == 0 ? 1 : powers[i - 1] * x;
    }
    Portable::sum_of_limb_products(limbs_of(value), terms, powers);
  }

  // Splits a polynomial of n coefficients into low + x^m high, to find its first n values, and
  // extends those to the other points. That takes about n log^2 n products.
  class Halving {
   public:
    explicit Halving(std::size_t count) : factorials_(std::bit_ceil(count)) {}

    SecretVector<F> run(std::span<const F> coefficients, std::size_t count) {
      const std::size_t n = coefficients.size(), m = std::bit_ceil(n) / 2;
      if (n <= most_by_horner) return by_horner(coefficients, count);
      SecretVector<F> values = run(coefficients.first(m), n);
      const SecretVector<F> high = run(coefficients.subspan(m), n);
      const std::vector<F>& powers = powers_of_points(m, n);
      for (std::size_t i = 0; i < n; ++i) values[i] = values[i] + high[i] * powers[i];
      if (count > n) extend(values, count);
      return values;
    }

   private:
    // Lagrange's formula is a convolution with the reciprocals:
    //   f(x) = (x - 1)! / (x - n - 1)!  times the sum of  u_i / (x - i),
    //   u_i  = (-1)^(n - i) f(i) / ((i - 1)! (n - i)!).
    void extend(SecretVector<F>& values, std::size_t count) {
      const auto& [of, over] = factorials_;
      const std::size_t n = values.size();
      SecretVector<F> u(std::bit_ceil(count));
      for (std::size_t i = 1; i <= n; ++i) {
        const F term = values[i - 1] * (over[i - 1] * over[n - i]);
        u[i - 1] = (n - i) % 2 == 0 ? term : -term;
      }
      with_reciprocals(u.size()).apply(u);
      for (std::size_t x = n + 1; x <= count; ++x) {
        values.push_back(u[x - 1] * (of[x - 1] * over[x - n - 1]));
      }
    }

    const Convolution<F>& with_reciprocals(std::size_t size) {
      if (!convolutions_.contains(size)) {
        std::vector<F> reciprocals(size);
        for (std::size_t i = 1; i < size; ++i) {
          reciprocals[i] = factorials_.of[i - 1] * factorials_.over[i];
        }
        convolutions_.try_emplace(size, std::move(reciprocals));
      }
      return convolutions_.at(size);
    }

    // x^m for x from 1 to at least `count`. m is a power of two.
    const std::vector<F>& powers_of_points(std::size_t m, std::size_t count) {
      std::vector<F>& powers = powers_[m];
      for (std::size_t x = powers.size() + 1; x <= count; ++x) {
        F power = factorials_.of[x] * factorials_.over[x - 1];
        for (std::size_t exponent = 1; exponent < m; exponent *= 2) power = square(power);
        powers.push_back(power);
      }
      return powers;
    }

    Factorials factorials_;
    std::map<std::size_t, Convolution<F>> convolutions_;
    std::map<std::size_t, std::vector<F>> powers_;
  };

  // Both of these leave out the weights' signs.
  static std::vector<F> weights_by_points(std::span<const std::uint32_t> points) {
    std::vector<F> weights = distances(points, points);
    invert_all<F>(weights);
    const F numerator = distances_from(0, points);
    for (F& weight : weights) weight *= numerator;
    return weights;
  }

  // With every point up to the last one, n, the weight of x is the binomial coefficient. Each gap y
  // then multiplies it by (y - x) / y.
  static std::vector<F> weights_by_gaps(std::span<const std::uint32_t> points) {
    const std::uint32_t n = points.back();
    std::vector<std::uint32_t> gaps;
    for (std::uint32_t y = 1; y < n; ++y) {
      if (!std::ranges::binary_search(points, y)) gaps.push_back(y);
    }
    const Factorials factorials(n);
    const F common = factorials.of[n] * inverse(distances_from(0, gaps));
    std::vector<F> weights = distances(points, gaps);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] *= common * factorials.over[points[i]] * factorials.over[n - points[i]];
    }
    return weights;
  }

  static std::vector<F> distances(std::span<const std::uint32_t> xs,
                                  std::span<const std::uint32_t> ys) {
    std::vector<F> products(xs.size());
    for_each_slice(xs.size(), step_microseconds * static_cast<double>(ys.size()) / 4,
                   [&](std::size_t first, std::size_t size) {
                     for (std::size_t i = first; i < first + size; ++i) {
                       products[i] = distances_from(xs[i], ys);
                     }
                   });
    return products;
  }

  // The product of each |y - x|, or of x itself where y is x, times a power of the radix that
  // depends only on the number of factors.
  static F distances_from(std::uint32_t x, std::span<const std::uint32_t> ys) {
    F product = F::one();
    for (std::size_t i = 0; i < ys.size(); i += per_limb) {
      Limb packed = 1;
      for (const std::uint32_t y : ys.subspan(i, std::min(per_limb, ys.size() - i))) {
        packed *= y > x ? y - x : y < x ? x - y : x;
      }
      Portable::template sum_of_limb_products<1>(limbs_of(product), {limbs_of(product)}, {packed});
    }
    return product;
  }
};

}  // namespace cpabe
