// Implements ScalarField for one curve.
#pragma once

#include "base/threads.hpp"
#include "engine/field/batch_inverse.hpp"
#include "engine/pairing/engine.hpp"

namespace cpabe {

template <class Fr>
class ScalarFieldOf final : public ScalarField {
 public:
  static Fr unwrap(const Scalar& scalar) {
    Fr value;
    std::copy_n(scalar.limbs.begin(), Fr::limb_count, value.limbs.begin());
    return value;
  }

  static Scalar wrap(const Fr& value) {
    Scalar scalar;
    std::copy(value.limbs.begin(), value.limbs.end(), scalar.limbs.begin());
    return scalar;
  }

  std::size_t bits() const override { return Fr::Modulus::bits; }
  Scalar from_bytes(ByteView big_endian) const override { return wrap(Fr::from_bytes(big_endian)); }

  Scalar from_integer_vartime(std::int64_t value) const override {
    const auto bits = static_cast<std::uint64_t>(value), size = value < 0 ? 0 - bits : bits;
    const Fr magnitude = Fr::from_integer({CPABE_WORD(size)});
    return wrap(value < 0 ? -magnitude : magnitude);
  }

  Scalar add(const Scalar& a, const Scalar& b) const override {
    return wrap(unwrap(a) + unwrap(b));
  }
  Scalar subtract(const Scalar& a, const Scalar& b) const override {
    return wrap(unwrap(a) - unwrap(b));
  }
  Scalar multiply(const Scalar& a, const Scalar& b) const override {
    return wrap(unwrap(a) * unwrap(b));
  }
  Scalar invert(const Scalar& a) const override { return wrap(inverse(unwrap(a))); }

  // Horner's rule in x^k, on blocks of k coefficients, where x^k still fits a limb. Each step also
  // divides by the limb's radix, so block j comes in multiplied by its (j + 1)-th power.
  Scalars evaluate(std::span<const Scalar> coefficients, std::size_t count) const override {
    CPABE_EXPECT(count < 0xffff);
    const std::size_t blocks = (coefficients.size() + per_limb - 1) / per_limb;
    SecretVector<Fr> scaled(blocks * per_limb), values(count);
    Fr power = Fr::one();
    const Fr radix = Fr::from_integer({0, 1});
    for (std::size_t j = 0; j < coefficients.size(); ++j) {
      if (j % per_limb == 0) power *= radix;
      scaled[j] = unwrap(coefficients[j]) * power;
    }
    for_each_slice(count, step_microseconds * static_cast<double>(blocks),
                   [&](std::size_t first, std::size_t size) {
                     for (std::size_t j = blocks; j-- > 0;) {
                       for (std::size_t i = first; i < first + size; ++i) {
                         horner_step(values[i], &scaled[j * per_limb], static_cast<Limb>(i + 1));
                       }
                     }
                   });
    return wrap_all(values);
  }

  // The weight of x is prod(y) / (x prod(y - x)), over all points y and all other points y.
  Scalars lagrange_vartime(std::span<const std::uint32_t> points) const override {
    CPABE_EXPECT(std::is_sorted(points.begin(), points.end()));
    CPABE_EXPECT(points.empty() || (points.front() >= 1 && points.back() <= 0xffff));
    std::vector<Fr> weights(points.size());
    for_each_slice(points.size(), step_microseconds * static_cast<double>(points.size()) / 4,
                   [&](std::size_t first, std::size_t size) {
                     for (std::size_t i = first; i < first + size; ++i) {
                       weights[i] = short_product(points, [x = points[i]](std::uint32_t y) {
                         return y > x ? y - x : y < x ? x - y : x;
                       });
                     }
                   });
    invert_all<Fr>(weights);
    const Fr numerator = short_product(points, [](std::uint32_t y) { return y; });
    for (std::size_t i = 0; i < weights.size(); ++i) {
      weights[i] *= i % 2 == 0 ? numerator : -numerator;
    }
    return wrap_all(weights);
  }

 private:
  static constexpr double step_microseconds = 0.02;        // of one Montgomery step, roughly
  static constexpr std::size_t per_limb = limb_bits / 16;  // factors of 16 bits
  using Portable = PortableFp<typename Fr::Modulus>;

  static Scalars wrap_all(std::span<const Fr> values) {
    Scalars scalars;
    scalars.reserve(values.size());
    for (const Fr& value : values) scalars.push_back(wrap(value));
    return scalars;
  }

  // 1 + x + ... + x^k < (x + 1)^k, which fits a limb.
  static void horner_step(Fr& value, const Fr* block, Limb x) {
    std::array<const Limb*, per_limb + 1> terms;
    std::array<Limb, per_limb + 1> powers;
    for (std::size_t i = 0; i <= per_limb; ++i) {
      terms[i] = limbs_of(i < per_limb ? block[i] : value);
      powers[i] = i == 0 ? 1 : powers[i - 1] * x;
    }
    Portable::sum_of_limb_products(limbs_of(value), terms, powers);
  }

  // The product of 16-bit factors, times a power of the radix that depends only on their number.
  template <class Factor>
  static Fr short_product(std::span<const std::uint32_t> points, Factor factor) {
    Fr product = Fr::one();
    for (std::size_t i = 0; i < points.size(); i += per_limb) {
      Limb packed = 1;
      for (std::size_t j = i; j < std::min(i + per_limb, points.size()); ++j) {
        packed *= factor(points[j]);
      }
      Portable::template sum_of_limb_products<1>(limbs_of(product), {limbs_of(product)}, {packed});
    }
    return product;
  }
};

}  // namespace cpabe
