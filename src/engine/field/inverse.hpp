// Division modulo p in constant time, by the divsteps of Bernstein and Yang ("Fast constant-time
// gcd computation and modular inversion", 2019), started from delta = 1/2.
#pragma once

#include "engine/field/limbs.hpp"

namespace cpabe {

template <class Modulus>
class Divsteps {
  static constexpr std::size_t n = Modulus::value.size();

 public:
  // Sets `quotient` to a value below p R that is congruent to numerator / denominator, or to its
  // negative if the result says so. A denominator of zero gives zero.
  static Choice divide(Limbs<2 * n>& quotient, const Limbs<n>& numerator,
                       const Limbs<n>& denominator) {
    // Throughout, d denominator = f numerator and e denominator = g numerator, modulo p.
    Number f = modulus, g = to_digits(denominator), d{}, e = to_digits(numerator);
    std::int64_t twice_delta = 1;
    for (std::size_t round = 0; round < rounds; ++round) {
      const Matrix step = transition(twice_delta, f[0], g[0]);
      transform<false>(step, f, g);
      transform<true>(step, d, e);
    }
    // Now g = 0 and f = +-1. A round adds at most p to |d|, so this makes d positive.
    Sum carry = 0;
    quotient = {};
    for (std::size_t i = 0; i <= digit_count; ++i) {
      if (i < digit_count) carry += d[i] + Sum{modulus[i]} * Digit{rounds + 1};
      const std::size_t at = i * digit_bits;
      const DoubleLimb placed = static_cast<DoubleLimb>(carry & digit_mask) << at % limb_bits;
      quotient[at / limb_bits] |= static_cast<Limb>(placed);
      quotient[at / limb_bits + 1] |= static_cast<Limb>(placed >> limb_bits);
      carry >>= digit_bits;
    }
    return Choice::from_bit(static_cast<Limb>(f.back()) >> (limb_bits - 1));
  }

 private:
  using Digit = std::make_signed_t<Limb>;
  using Sum = SignedDoubleLimb;

  // Two matrix entries of this many steps fit one 64-bit word.
  static constexpr std::size_t packed_steps = 30;
  static constexpr std::size_t digit_bits = packed_steps * limb_bits / 32;
  static constexpr Digit digit_mask = (Digit{1} << digit_bits) - 1;
  // The top digit is signed, with room for the growth of d and e.
  static constexpr std::size_t digit_count = (Modulus::bits + 8 + digit_bits - 1) / digit_bits;
  // The bound for delta = 1/2, from Wuille's convex-hull analysis ("safegcd-bounds").
  static constexpr std::size_t steps = (45907 * Modulus::bits + 26313) / 19929;
  static constexpr std::size_t rounds = (steps + digit_bits - 1) / digit_bits;

  using Number = std::array<Digit, digit_count>;

  // Takes (f, g) to (u f + v g, q f + r g) / 2^k, after k steps.
  struct Matrix {
    Digit u, v, q, r;
  };

  static constexpr Number to_digits(const Limbs<n>& value) {
    Number digits{};
    for (std::size_t i = 0; i < digit_count; ++i) {
      const std::size_t limb = i * digit_bits / limb_bits;
      DoubleLimb pair = limb < n ? value[limb] : 0;
      if (limb + 1 < n) pair |= DoubleLimb{value[limb + 1]} << limb_bits;
      digits[i] = static_cast<Digit>(pair >> i * digit_bits % limb_bits) & digit_mask;
    }
    return digits;
  }

  static constexpr Number modulus = to_digits(Modulus::value);

  // Runs the steps on the low bits of f and g, and leaves what remains of those bits.
  static Matrix packed_transition(std::int64_t& twice_delta, std::uint64_t& f, std::uint64_t& g) {
    std::uint64_t f_row = 1, g_row = std::uint64_t{1} << 32;
    std::int64_t negated = -twice_delta;  // so that its sign bit is the condition
#pragma GCC unroll 5
    for (std::size_t i = 0; i < packed_steps; ++i) {
      auto positive = static_cast<std::uint64_t>(negated >> 63);
      std::uint64_t odd = 0 - (g & 1);
      asm("" : "+r"(positive), "+r"(odd));  // as in Choice
      // An odd g becomes g - f if delta > 0, and f the old g; else it becomes g + f.
      const std::uint64_t swap = positive & odd;
      g += ((f ^ positive) - positive) & odd;
      g_row += ((f_row ^ positive) - positive) & odd;
      f += g & swap;
      f_row += g_row & swap;
      negated = (negated ^ static_cast<std::int64_t>(swap)) - static_cast<std::int64_t>(swap) - 2;
      g >>= 1;
      f_row <<= 1;
    }
    twice_delta = -negated;
    const auto low = [](std::uint64_t row) { return static_cast<std::int32_t>(row); };
    const auto high = [](std::uint64_t row) {
      return static_cast<std::int32_t>((row + (std::uint64_t{1} << 31)) >> 32);
    };
    return {low(f_row), high(f_row), low(g_row), high(g_row)};
  }

  static Matrix transition(std::int64_t& twice_delta, std::uint64_t f, std::uint64_t g) {
    const Matrix a = packed_transition(twice_delta, f, g);
    if constexpr (digit_bits == packed_steps) return a;
    const Matrix b = packed_transition(twice_delta, f, g);
    return {b.u * a.u + b.v * a.q, b.u * a.v + b.v * a.r, b.q * a.u + b.r * a.q,
            b.q * a.v + b.r * a.r};
  }

  // For f and g the division by 2^digit_bits is exact. For d and e a multiple of p makes it so.
  template <bool modular>
  static void transform(const Matrix& m, Number& x, Number& y) {
    const auto clearing = [](Sum low) {
      return static_cast<Digit>(static_cast<Limb>(low) *
                                static_cast<Limb>(Modulus::minus_inverse)) &
             digit_mask;
    };
    Sum new_x = 0, new_y = 0;
    Digit x_multiple = 0, y_multiple = 0;
#pragma GCC unroll 12
    for (std::size_t i = 0; i < digit_count; ++i) {
      new_x += Sum{m.u} * x[i] + Sum{m.v} * y[i];
      new_y += Sum{m.q} * x[i] + Sum{m.r} * y[i];
      if constexpr (modular) {
        if (i == 0) {
          x_multiple = clearing(new_x);
          y_multiple = clearing(new_y);
        }
        new_x += Sum{x_multiple} * modulus[i];
        new_y += Sum{y_multiple} * modulus[i];
      }
      if (i > 0) {
        x[i - 1] = static_cast<Digit>(new_x) & digit_mask;
        y[i - 1] = static_cast<Digit>(new_y) & digit_mask;
      }
      new_x >>= digit_bits;
      new_y >>= digit_bits;
    }
    x.back() = static_cast<Digit>(new_x);
    y.back() = static_cast<Digit>(new_y);
  }
};

}  // namespace cpabe
