// Implements ScalarField for one curve.
#pragma once

#include "engine/field/polynomials.hpp"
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

  Scalars evaluate(std::span<const Scalar> coefficients, std::size_t count) const override {
    SecretVector<Fr> unwrapped;
    for (const Scalar& coefficient : coefficients) unwrapped.push_back(unwrap(coefficient));
    return wrap_all(Polynomials<Fr>::values_of(unwrapped, count));
  }

  Scalars lagrange_vartime(std::span<const std::uint32_t> points) const override {
    return wrap_all(Polynomials<Fr>::weights_vartime(points));
  }

 private:
  static Scalars wrap_all(std::span<const Fr> values) {
    Scalars scalars;
    scalars.reserve(values.size());
    for (const Fr& value : values) scalars.push_back(wrap(value));
    return scalars;
  }
};

}  // namespace cpabe
