// The kernels of engine/field/lanes.hpp, once for every vector unit.
//
// The Unit is that of engine/field/columns.hpp, with top_bits(Vector), a bit for each lane, and
// conceal(Vector), which hides a value from the optimiser. If its Vector has fewer than eight
// lanes, a kernel goes over its operands in several passes. Only a unit that is compiled for it may
// include this.
#pragma once

#include "engine/field/columns.hpp"
#include "engine/field/composition.hpp"

namespace cpabe {

// A constant that the compiler cannot see is broadcast from memory by the instruction that uses it.
// One that it can see takes two more instructions.
template <std::size_t count>
[[gnu::always_inline]] inline const std::uint64_t* in_memory(
    const std::array<std::uint64_t, count>& constants) {
  const std::uint64_t* first = &constants[0];
  asm("" : "+r"(first));
  return first;
}

// Masks are concealed, or Clang makes masked loads, which need not fetch what they leave out.
template <class Unit>
struct LaneMovesOf {
  using Vector = typename Unit::Vector;
  static constexpr std::size_t width = sizeof(Vector) / 8;
  static constexpr std::size_t pass_limbs = sizeof(Vector) / sizeof(Limb);

  [[gnu::always_inline]] static Vector load(const Limb* pass, std::size_t row) {
    Vector value;
    __builtin_memcpy(&value, pass + row * limbs_in_row, sizeof value);
    return value;
  }

  [[gnu::always_inline]] static void store(Limb* pass, std::size_t row, Vector value) {
    __builtin_memcpy(pass + row * limbs_in_row, &value, sizeof value);
  }

  // For the pass that starts at this limb, each lane's field of `bits` bits.
  template <unsigned bits>
  [[gnu::always_inline]] static Vector spread(std::uint64_t fields, std::size_t at) {
    Vector shifts;
    CPABE_UNROLLED for (std::size_t i = 0; i < width; ++i) shifts[i] = i * bits;
    return (Vector{} + (fields >> at / pass_limbs * width * bits)) >> shifts & ((1U << bits) - 1);
  }

  static void select(Limb* out, const Limb* if_yes, const Limb* if_no, std::size_t rows,
                     unsigned lanes) {
    for (std::size_t at = 0; at < limbs_in_row; at += pass_limbs) {
      const Vector mask = Unit::conceal(-spread<1>(lanes, at));
      for (std::size_t row = 0; row < rows; ++row) {
        store(out + at, row, (load(if_yes + at, row) & mask) | (load(if_no + at, row) & ~mask));
      }
    }
  }

  static unsigned zero_lanes(const Limb* a, std::size_t rows) {
    unsigned lanes = 0;
    for (std::size_t at = 0; at < limbs_in_row; at += pass_limbs) {
      Vector any{};
      for (std::size_t row = 0; row < rows; ++row) any |= load(a + at, row);
      lanes |= Unit::top_bits(any - 1) << at / pass_limbs * width;  // a row has spare bits
    }
    return lanes;
  }

  // `rows` is even.
  template <bool shared>
  static void scan(Limb* out, const Limb* table, std::size_t rows, std::size_t count,
                   LaneBytes indices) {
    for (std::size_t at = 0; at < limbs_in_row; at += pass_limbs) {
      const Vector wanted = spread<8>(indices, at);
      std::size_t row = 0;
      for (; row + 8 <= rows; row += 8)
        scan_stripe<shared, 8>(out, table, rows, count, wanted, at, row);
      for (; row < rows; row += 2) scan_stripe<shared, 2>(out, table, rows, count, wanted, at, row);
    }
  }

  static constexpr LaneMoves moves = {select, zero_lanes, scan<false>, scan<true>};

 private:
  template <bool shared, std::size_t stripe>
  [[gnu::always_inline]] static void scan_stripe(Limb* out, const Limb* entries, std::size_t rows,
                                                 std::size_t count, Vector wanted, std::size_t at,
                                                 std::size_t first) {
    std::array<Vector, stripe> found{};
    for (std::size_t entry = 0; entry < count; ++entry, wanted -= 1) {
      // Of the values near zero, only zero itself gains a top bit by losing 1.
      const Vector mask = Unit::conceal(-(((wanted - 1) & ~wanted) >> 63));
      CPABE_UNROLLED for (std::size_t i = 0; i < stripe; ++i) {
        const std::size_t row = entry * rows + first + i;
        if constexpr (shared) {
          std::uint64_t word;
          __builtin_memcpy(&word, entries + row * (64 / limb_bits), sizeof word);
          found[i] |= mask & word;
        } else {
          found[i] |= mask & load(entries + at, row);
        }
      }
    }
    CPABE_UNROLLED for (std::size_t i = 0; i < stripe; ++i) store(out + at, first + i, found[i]);
  }
};

// Products of rows, for a unit that multiplies 32 bits by 32. Results are below 2p or p R, and a
// row may hold carries that are yet to be passed on.
template <class Unit, class M>
struct ByDigits {
  static constexpr std::size_t n = Lanes<M>::rows;
  using C = Columns<Unit, M, n * row_bits>;
  using Product = typename C::Sums;
  template <std::size_t count>
  using Rows = std::array<typename Unit::Vector, count>;

  [[gnu::always_inline]] static void multiply(Product& out, const Rows<n>& a, const Rows<n>& b) {
    C::multiply(out, digits_of(a), digits_of(b));
  }

  [[gnu::always_inline]] static void square(Product& out, const Rows<n>& a) {
    C::square(out, digits_of(a));
  }

  [[gnu::always_inline]] static void from_rows(Product& out, const Rows<2 * n>& wide) {
    out = recut<row_bits, C::bits, C::rows + C::count>(wide);
  }

  [[gnu::always_inline]] static Rows<2 * n> to_rows(const Product& product) {
    return recut<C::bits, row_bits, 2 * n>(widened(C::carry(product)));
  }

  [[gnu::always_inline]] static Rows<n> reduce(const Product& product) {
    typename C::Reduced digits;
    C::reduce(digits, product);
    return recut<C::bits, row_bits, n, C::last_row_bits>(widened(digits));
  }

 private:
  [[gnu::always_inline]] static typename C::Digits digits_of(const Rows<n>& a) {
    const Rows<C::count> pieces = recut<row_bits, C::bits, C::count>(a);
    typename C::Digits digits;
    CPABE_UNROLLED for (std::size_t i = 0; i < C::count; ++i) digits[i] = Unit::narrow(pieces[i]);
    return digits;
  }

  template <std::size_t count>
  [[gnu::always_inline]] static Rows<count> widened(
      const std::array<typename Unit::Digit, count>& digits) {
    Rows<count> rows;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) rows[i] = Unit::widen(digits[i]);
    return rows;
  }
};

template <class Unit, class M, class Multiplier>
class LaneFp {
  using Moves = LaneMovesOf<Unit>;
  using Vector = typename Unit::Vector;
  using Product = typename Multiplier::Product;
  template <std::size_t count>
  using Rows = std::array<Vector, count>;
  static constexpr std::size_t rows = Lanes<M>::rows, words = sizeof(M::value) / 8;
  static constexpr std::uint64_t full = (std::uint64_t{1} << row_bits) - 1;
  static constexpr std::array<std::uint64_t, rows> p = pieces_of<row_bits, rows>(M::value);
  static constexpr std::array<std::uint64_t, rows> radix_minus_p = [] {
    std::array<std::uint64_t, rows> complement = p;
    for (std::uint64_t& row : complement) row ^= full;
    ++complement[0];
    return complement;
  }();

 public:
  static constexpr std::size_t n = rows * limbs_in_row;

// Runs its statement for each pass, with `at` as the pass's first limb.
#define CPABE_EACH_PASS for (std::size_t at = 0; at < limbs_in_row; at += Moves::pass_limbs)

  template <std::size_t count, bool subtract, bool modular>
  [[gnu::noinline]] static void combine(Limb* out, const Limb* a, const Limb* b) {
    CPABE_EACH_PASS {
      // a - b is a plus the complement of b, and 1. That carries out unless a < b.
      Rows<count> sum = load<count>(a + at);
      CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
        sum[i] += Moves::load(b + at, i) ^ (subtract ? full : 0);
      }
      if constexpr (subtract) sum[0] += 1;
      if constexpr (modular) {
        store_corrected<subtract>(out + at, sum);
      } else {
        pass_carries(sum);
        store(out + at, sum);
      }
    }
  }

  static constexpr BinaryKernel* add = combine<rows, false, true>;
  static constexpr BinaryKernel* sub = combine<rows, true, true>;
  static constexpr BinaryKernel* wide_add = combine<2 * rows, false, true>;
  static constexpr BinaryKernel* wide_sub = combine<2 * rows, true, true>;
  static constexpr BinaryKernel* plain_add = combine<rows, false, false>;
  static constexpr BinaryKernel* plain_wide_sub = combine<2 * rows, true, false>;

  static void half(Limb* out, const Limb* a) {
    CPABE_EACH_PASS {
      Rows<rows> even = load<rows>(a + at);
      const Vector odd = -(even[0] & 1);
      CPABE_UNROLLED for (std::size_t i = 0; i < rows; ++i) even[i] += odd & p[i];
      pass_carries(even);
      store(out + at, recut<row_bits, row_bits, rows, 1>(even));
    }
  }

  template <bool wide, bool squaring>
  [[gnu::noinline]] static void product(Limb* out, const Limb* a, const Limb* b) {
    CPABE_EACH_PASS {
      Product made;
      if constexpr (squaring) {
        Multiplier::square(made, load<rows>(a + at));
      } else {
        Multiplier::multiply(made, load<rows>(a + at), load<rows>(b + at));
      }
      if constexpr (wide) {
        store(out + at, Multiplier::to_rows(made));
      } else {
        store_corrected<false>(out + at, Multiplier::reduce(made));
      }
    }
  }

  static constexpr BinaryKernel* mul = product<false, false>;
  static constexpr BinaryKernel* mul_wide = product<true, false>;
  static void square(Limb* out, const Limb* a) { product<false, true>(out, a, a); }
  static void square_wide(Limb* out, const Limb* a) { product<true, true>(out, a, a); }

  [[gnu::noinline]] static void reduce(Limb* out, const Limb* a) {
    CPABE_EACH_PASS {
      Product made;
      Multiplier::from_rows(made, load<2 * rows>(a + at));
      store_corrected<false>(out + at, Multiplier::reduce(made));
    }
  }

  static void from_words(Limb* out, const Limb* a) {
    using lanes::change_radix;
    alignas(64) static constexpr auto factor =
        lanes::in_every_lane<M>(change_radix<M>(change_radix<M>(M::radix)));
    CPABE_EACH_PASS store(out + at, recut<64, row_bits, rows>(load<words>(a + at)));
    mul(out, out, &factor[0]);
  }

  static void to_words(Limb* out, const Limb* a) {
    alignas(64) static constexpr auto factor = lanes::in_every_lane<M>(M::radix);
    alignas(64) Limbs<n> scaled;
    mul(&scaled[0], a, &factor[0]);
    CPABE_EACH_PASS store(out + at, recut<row_bits, 64, words>(load<rows>(&scaled[at])));
  }

#undef CPABE_EACH_PASS

 private:
  template <std::size_t count>
  [[gnu::always_inline]] static Rows<count> load(const Limb* pass) {
    Rows<count> value;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) value[i] = Moves::load(pass, i);
    return value;
  }

  template <std::size_t count>
  [[gnu::always_inline]] static void store(Limb* pass, const Rows<count>& value) {
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) Moves::store(pass, i, value[i]);
  }

  // Returns the carry out of the top row.
  template <std::size_t count>
  [[gnu::always_inline]] static Vector pass_carries(Rows<count>& value, Vector carry = Vector{}) {
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
      const Vector sum = value[i] + carry;
      carry = sum >> row_bits;
      value[i] = sum & full;
    }
    return carry;
  }

  // Brings the upper `rows` rows of a sum below p, by taking p away if they reach it, or those of
  // a difference, by adding p if it borrowed.
  template <bool difference, std::size_t count>
  [[gnu::always_inline]] static void store_corrected(Limb* pass, const Rows<count>& value) {
    constexpr std::size_t lower = count - rows;
    Vector carry{};
    CPABE_UNROLLED for (std::size_t i = 0; i != lower; ++i) {
      const Vector sum = value[i] + carry;
      carry = sum >> row_bits;
      Moves::store(pass, i, sum & full);
    }
    const std::uint64_t* const correction = in_memory(difference ? p : radix_minus_p);
    Rows<rows> same, moved;
    CPABE_UNROLLED for (std::size_t i = 0; i < rows; ++i) {
      same[i] = value[lower + i];
      moved[i] = same[i] + correction[i];
    }
    const Vector same_carry = pass_carries(same, carry), moved_carry = pass_carries(moved, carry);
    const Vector keep = difference ? -same_carry : moved_carry - 1;
    CPABE_UNROLLED for (std::size_t i = 0; i < rows; ++i) {
      Moves::store(pass, lower + i, (same[i] & keep) | (moved[i] & ~keep));
    }
  }
};

template <class Unit, class M, class Multiplier = ByDigits<Unit, M>>
constexpr LaneKernels lane_kernels_from(double cost) {
  using Base = LaneFp<Unit, M, Multiplier>;
  return {kernels_from<WithFp2<Base, 64>>(), Base::from_words, Base::to_words,
          LaneMovesOf<Unit>::moves, cost};
}

}  // namespace cpabe
