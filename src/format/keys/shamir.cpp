#include "format/keys/shamir.hpp"

#include <sodium/crypto_core_ristretto255.h>

#include "base/choice.hpp"

namespace cpabe::format {
namespace {

Secret scalar_of(std::size_t number) {
  Secret scalar{};
  for (std::size_t i = 0; number != 0; number >>= 8) scalar[i++] = number & 0xff;
  return scalar;
}

// Twice the bits of the modulus leave no bias, and need no loop that depends on them.
Secret random_scalar() {
  SecretBytes wide(crypto_core_ristretto255_NONREDUCEDSCALARBYTES);
  fill_random(wide);
  mark_secret(wide);
  Secret scalar;
  crypto_core_ristretto255_scalar_reduce(scalar.data(), wide.data());
  return scalar;
}

template <auto operation>
Secret apply_to_scalars(const Secret& a, const Secret& b) {
  Secret result;
  operation(result.data(), a.data(), b.data());
  return result;
}

constexpr auto scalar_sum = apply_to_scalars<crypto_core_ristretto255_scalar_add>;
constexpr auto scalar_difference = apply_to_scalars<crypto_core_ristretto255_scalar_sub>;
constexpr auto scalar_product = apply_to_scalars<crypto_core_ristretto255_scalar_mul>;

// The product of x' / (x' - x) over the other points x'. It is public.
Secret lagrange_weight(std::size_t x, std::span<const SharingPoint> points) {
  Secret above = scalar_of(1), below = scalar_of(1), inverse;
  for (const SharingPoint& other : points) {
    if (other.x == x) continue;
    above = scalar_product(above, scalar_of(other.x));
    below = scalar_product(below, scalar_difference(scalar_of(other.x), scalar_of(x)));
  }
  crypto_core_ristretto255_scalar_invert(inverse.data(), below.data());
  return scalar_product(above, inverse);
}

}  // namespace

std::vector<Secret> random_sharing(std::size_t threshold, std::size_t count) {
  const StackWiper wiper;
  std::vector<Secret> coefficients(threshold), values(count + 1, scalar_of(0));
  std::generate(coefficients.begin(), coefficients.end(), random_scalar);
  for (std::size_t x = 0; x <= count; ++x) {
    for (const Secret& coefficient : coefficients) {  // Horner's rule
      values[x] = scalar_sum(scalar_product(values[x], scalar_of(x)), coefficient);
    }
  }
  return values;
}

Secret interpolate_at_zero(std::span<const SharingPoint> points) {
  const StackWiper wiper;
  Secret sum = scalar_of(0);
  for (const auto& [x, y] : points) {
    sum = scalar_sum(sum, scalar_product(lagrange_weight(x, points), y));
  }
  return sum;
}

}  // namespace cpabe::format
