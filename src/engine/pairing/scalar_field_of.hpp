// ScalarField for one curve.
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

  // Horner's rule. Each step also divides by the limb's radix, so coefficient j comes in
  // multiplied by its j-th power.
  Scalars evaluate(std::span<const Scalar> coefficients, std::size_t count) const override {
    SecretVector<Fr> scaled, values(count);
    Fr power = Fr::one();
    const Fr radix = Fr::from_integer({0, 1});
    for (const Scalar& coefficient : coefficients) {
      scaled.push_back(unwrap(coefficient) * power);
      power *= radix;
    }
    for_each_slice(count, step_microseconds * static_cast<double>(scaled.size()),
                   [&](std::size_t first, std::size_t size) {
                     for (std::size_t j = scaled.size(); j-- > 0;) {
                       for (std::size_t i = first; i < first + size; ++i) {
                         Limb* const value = limbs_of(values[i]);
                         Portable::mul_limb(value, value, static_cast<Limb>(i + 1));
                         Portable::add(value, value, limbs_of(scaled[j]));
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
  static constexpr double step_microseconds = 0.02;  // of a product by one limb, roughly
  using Portable = PortableFp<typename Fr::Modulus>;

  static Scalars wrap_all(std::span<const Fr> values) {
    Scalars scalars;
    scalars.reserve(values.size());
    for (const Fr& value : values) scalars.push_back(wrap(value));
    return scalars;
  }

  // Of 16-bit factors, times a power of the radix that depends only on how many there are.
  template <class Factor>
  static Fr short_product(std::span<const std::uint32_t> points, Factor factor) {
    constexpr std::size_t per_limb = limb_bits / 16;
    Fr product = Fr::one();
    for (std::size_t i = 0; i < points.size(); i += per_limb) {
      Limb packed = 1;
      for (std::size_t j = i; j < std::min(i + per_limb, points.size()); ++j) {
        packed *= factor(points[j]);
      }
      Portable::mul_limb(limbs_of(product), limbs_of(product), packed);
    }
    return product;
  }
};

}  // namespace cpabe
