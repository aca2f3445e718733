// Field elements and compressed points as bytes, in constant time.
#pragma once

#include "engine/curve/point.hpp"
#include "engine/field/roots.hpp"

namespace cpabe {

template <class F>
inline constexpr std::size_t encoded_size_of = F::degree* F::Prime::byte_count;

// Big-endian, highest coefficient first.
template <class F>
void encode_element(const F& value, MutableBytes out) {
  constexpr std::size_t size = F::Prime::byte_count;
  const Coefficients<F> coefficients = coefficients_of(value);
  for (std::size_t i = 0; i < F::degree; ++i) {
    limbs_to_bytes(coefficients[F::degree - 1 - i].to_integer(), out.subspan(i * size, size));
  }
}

// Clears `valid` unless every coefficient is below p.
template <class F>
F decode_element(ByteView bytes, Choice& valid) {
  using Prime = typename F::Prime;
  Coefficients<F> coefficients;
  for (std::size_t i = 0; i < F::degree; ++i) {
    const auto integer = limbs_from_bytes<Prime::Modulus::value.size()>(
        bytes.subspan(i * Prime::byte_count, Prime::byte_count));
    valid &= less_than(integer, Prime::Modulus::value);
    coefficients[F::degree - 1 - i] = Prime::from_integer(integer);
  }
  return std::bit_cast<F>(coefficients);
}

// The first byte's spare bits, as ZCash sets them for BLS12-381: compressed, infinity, sign.
struct ZcashFlags {
  static constexpr std::size_t own_bytes = 0;
  static constexpr std::uint8_t all = 0xe0, finite = 0x80, infinity = 0xc0, sign = 0x20;

  // Whether y is larger than -y, comparing from the highest coefficient.
  template <class F>
  static Choice sign_of(const F& y) {
    Choice larger = Choice::no();
    for (const auto& c : coefficients_of(y)) {
      larger = (larger & is_zero(c)) | less_than((-c).to_integer(), c.to_integer());
    }
    return larger;
  }
};

// For other curves: sgn0(y) in the top bit. Infinity has no encoding, so it is written as an
// x that is out of range.
struct ParityFlag {
  static constexpr std::size_t own_bytes = 0;
  static constexpr std::uint8_t all = 0x80, finite = 0x00, infinity = 0x7f, sign = 0x80;

  template <class F>
  static Choice sign_of(const F& y) {
    return is_odd(y);
  }
};

// The same in a byte of its own, before x, where p leaves no bit to spare.
struct ParityByte : ParityFlag {
  static constexpr std::size_t own_bytes = 1;
  static constexpr std::uint8_t all = 0xff;
};

template <class Flags, class F>
inline constexpr std::size_t encoded_point_size = Flags::own_bytes + encoded_size_of<F>;

template <class Flags, class F>
void encode_point(const Affine<F>& point, MutableBytes out) {
  out[0] = 0;
  encode_element(point.x, out.subspan(Flags::own_bytes));
  out[0] |= Flags::finite | (is_zero(point).template mask<std::uint8_t>() & Flags::infinity) |
            (Flags::sign_of(point.y).template mask<std::uint8_t>() & Flags::sign);
}

// Decoding takes three steps, so that the square roots can be made in lanes. Together they clear
// `valid` unless the bytes are the one encoding of a finite point of the curve. Whether the point
// lies in the group is not checked.
template <class Flags, class F>
F decode_x(ByteView bytes, Choice& valid) {
  std::array<std::uint8_t, encoded_point_size<Flags, F>> bare{};
  std::copy(bytes.begin(), bytes.end(), bare.begin());
  bare[0] &= static_cast<std::uint8_t>(~Flags::all);
  valid &= Choice::is_zero((bytes[0] & Flags::all & ~Flags::sign) ^ Flags::finite);
  return decode_element<F>(ByteView(bare).subspan(Flags::own_bytes), valid);
}

template <class F>
F either_y(const F& x, const F& b, Choice& valid) {
  const Root<F> y = sqrt(y_squared(x, b));
  valid &= y.exists & ~is_zero(y.value);
  return y.value;
}

template <class Flags, class F>
F with_encoded_sign(ByteView bytes, const F& y) {
  const Choice sign = ~Choice::is_zero(bytes[0] & Flags::sign);
  return negate_if(Flags::sign_of(y) ^ sign, y);
}

}  // namespace cpabe
