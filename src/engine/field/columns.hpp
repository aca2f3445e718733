// Montgomery products on a vector unit that multiplies 32 bits by 32: one number in each lane.
//
// Digits have 28 or 29 bits, so a column of their products sums in 64 bits with no carry. That
// takes one instruction a product, where full 32-bit limbs take four.
//
// A Unit has the types Vector (64-bit lanes) and Digit (as many lanes, of at least 32 bits), and
//   narrow(Vector), widen(Digit)   from one to the other, keeping at least the low 32 bits
//   multiply_add(sum, a, b)        sum + a b, from the low 32 bits of a and b
//   multiply_low(a, b)             at least the low 32 bits of that product
//   add_carry<bits>(sum, below)    sum + (below >> bits)
// Only a unit that is compiled for the Unit's instructions may include this.
#pragma once

#include "engine/field/lanes.hpp"

// Every loop here has constant bounds, and must be fully unrolled to keep its values in registers.
#define CPABE_UNROLLED _Pragma("GCC unroll 64")

namespace cpabe {

// Cuts a number of `from`-bit pieces, from bit `offset` up, into `count` pieces of `to` bits.
template <std::size_t from, std::size_t to, std::size_t count, std::size_t offset = 0, class V,
          std::size_t given>
[[gnu::always_inline]] inline std::array<V, count> recut(const std::array<V, given>& pieces) {
  using Lane = std::conditional_t<to <= 32, std::uint32_t, std::uint64_t>;
  constexpr auto mask = static_cast<Lane>(~std::uint64_t{0} >> (64 - to));
  std::array<V, count> result;
  CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
    const std::size_t start = offset + i * to;
    V piece{};
    CPABE_UNROLLED for (std::size_t step = 0; step < to / from + 2; ++step) {
      const std::size_t j = start / from + step, at = j * from;
      if (j >= given || at >= start + to) continue;
      piece |= at >= start ? pieces[j] << (at - start) : pieces[j] >> (start - at);
    }
    result[i] = piece & mask;
  }
  return result;
}

// For R = 2^radix_bits and factors below 2p.
template <class Unit, class Modulus, std::size_t radix_bits>
struct Columns {
  using Vector = typename Unit::Vector;
  using Digit = typename Unit::Digit;

  // A column takes `count` terms from each of two products, as many from the reduction, and a
  // carry. With 29 bits, 64 terms fit.
  static constexpr std::size_t bits = Modulus::bits < 21 * 29 ? 29 : 28;
  static constexpr std::size_t count = Modulus::bits / bits + 1;
  static constexpr std::size_t steps = (radix_bits + bits - 1) / bits;
  // The last step of a reduction clears only this many bits, and the result starts above them.
  static constexpr std::size_t last_step_bits = radix_bits - (steps - 1) * bits;
  static_assert(3 * count < std::size_t{1} << (64 - 2 * bits) && steps >= count);

  using Digits = std::array<Digit, count>;
  using Sums = std::array<Vector, steps + count>;
  using WideDigits = std::array<Digit, steps + count>;
  using Reduced = std::array<Digit, count + 1>;

  // sums = a b, or sums += a b.
  template <bool onto = false>
  [[gnu::noinline]] static void multiply(Sums& __restrict sums, const Digits& a, const Digits& b) {
    CPABE_UNROLLED for (std::size_t first = 0; first < steps + count; first += width) {
      Block block = onto ? block_at(sums, first) : Block{};
      add_terms(block, first, count, [&](Vector sum, std::size_t i, std::size_t j) {
        return Unit::multiply_add(sum, a[i], b[j]);
      });
      store(sums, first, block);
    }
  }

  [[gnu::noinline]] static void square(Sums& __restrict sums, const Digits& a) {
    Digits doubled;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) doubled[i] = a[i] + a[i];
    CPABE_UNROLLED for (std::size_t first = 0; first < steps + count; first += width) {
      Block block{};
      add_terms(block, first, count, [&](Vector sum, std::size_t i, std::size_t j) {
        return i > j ? sum : Unit::multiply_add(sum, i == j ? a[i] : doubled[i], a[j]);
      });
      store(sums, first, block);
    }
  }

  [[gnu::always_inline]] static WideDigits carry(const Sums& sums) {
    WideDigits digits;
    Vector sum{};
    CPABE_UNROLLED for (std::size_t k = 0; k < steps + count; ++k) {
      sum = k == 0 ? sums[0] : Unit::template add_carry<bits>(sums[k], sum);
      digits[k] = low_bits(Unit::narrow(sum), bits);
    }
    return digits;
  }

  // (sums + m p) / R, which is below 2p if the sums are below p R, from bit last_step_bits up.
  [[gnu::noinline]] static void reduce(Reduced& __restrict result, const Sums& sums) {
    std::array<Digit, steps> m;
    const auto term = [&](Vector sum, std::size_t i, std::size_t j) {
      return Unit::multiply_add(sum, m[i], constant(p[j]));
    };
    Vector sum{};
    CPABE_UNROLLED for (std::size_t first = 0; first < steps + count; first += width) {
      Block block = block_at(sums, first);
      add_terms(block, first, first < steps ? first : steps, term);
      CPABE_UNROLLED for (std::size_t at = 0; at < width; ++at) {
        const std::size_t k = first + at;
        if (k >= steps + count) continue;
        sum = k == 0 ? block[0] : Unit::template add_carry<bits>(block[at], sum);
        if (k < steps) {
          m[k] = low_bits(Unit::multiply_low(Unit::narrow(sum), constant(minus_inverse)),
                          k + 1 < steps ? bits : last_step_bits);
          sum = term(sum, k, 0);
          CPABE_UNROLLED for (std::size_t j = 1; j < width; ++j) {
            if (at + j < width) block[at + j] = term(block[at + j], k, j);
          }
        }
        if (k + 1 >= steps) result[k + 1 - steps] = low_bits(Unit::narrow(sum), bits);
      }
    }
  }

 private:
  // This many columns are summed side by side, so that no product waits for the one before.
  static constexpr std::size_t width = 4;
  using Block = std::array<Vector, width>;

  [[gnu::always_inline]] static Block block_at(const Sums& sums, std::size_t first) {
    Block block{};
    CPABE_UNROLLED for (std::size_t at = 0; at < width; ++at) {
      if (first + at < sums.size()) block[at] = sums[first + at];
    }
    return block;
  }

  [[gnu::always_inline]] static void store(Sums& sums, std::size_t first, const Block& block) {
    CPABE_UNROLLED for (std::size_t at = 0; at < width; ++at) {
      if (first + at < sums.size()) sums[first + at] = block[at];
    }
  }

  // Column i + j takes term(column, i, j), for i below `end` and j below `count`.
  template <class Term>
  [[gnu::always_inline]] static void add_terms(Block& block, std::size_t first, std::size_t end,
                                               Term term) {
    CPABE_UNROLLED for (std::size_t i = 0; i < steps; ++i) {
      CPABE_UNROLLED for (std::size_t at = 0; at < width; ++at) {
        const std::size_t k = first + at;
        if (i < end && i <= k && k - i < count) block[at] = term(block[at], i, k - i);
      }
    }
  }

  static constexpr std::array<std::uint64_t, count> p = pieces_of<bits, count>(Modulus::value);
  static constexpr std::uint64_t minus_inverse = Modulus::minus_inverse % (1U << bits);

  [[gnu::always_inline]] static Digit constant(std::uint64_t value) {
    return Digit{} + static_cast<std::uint32_t>(value);
  }

  [[gnu::always_inline]] static Digit low_bits(Digit value, std::size_t kept) {
    return value & ((1U << kept) - 1);
  }
};

}  // namespace cpabe
