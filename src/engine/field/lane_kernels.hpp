// The kernels of engine/field/lanes.hpp, once for every vector unit.
//
// The Unit is that of engine/field/columns.hpp, with top_bits(Vector), a bit for each lane, and
// conceal(Vector), which hides a value from the optimiser. If its Vector has eight lanes, it also
// has permute(low, high, from). If it has fewer, a kernel goes over its operands in passes. Only a
// unit that is compiled for it may include this.
#pragma once

#include "engine/field/columns.hpp"
#include "engine/field/composition.hpp"

namespace cpabe {

// Hides a constant from the optimiser. An instruction can then broadcast it straight from memory,
// whereas building a known constant in a register takes two more instructions.
template <std::size_t count>
[[gnu::always_inline]] inline const std::uint64_t* in_memory(
    const std::array<std::uint64_t, count>& constants) {
  const std::uint64_t* first = &constants[0];
  asm("" : "+r"(first));
  return first;
}

// Masks are hidden from the optimiser. Otherwise Clang emits masked loads, whose memory accesses
// could depend on a secret mask.
template <class Unit>
struct LaneMovesOf {
  using Vector = typename Unit::Vector;
  static constexpr std::size_t width = sizeof(Vector) / 8;
  static constexpr std::size_t pass_limbs = sizeof(Vector) / sizeof(Limb);

  [[gnu::always_inline]] static Vector load(const Limb* pass, std::size_t vector) {
    Vector value;
    __builtin_memcpy(&value, pass + vector * limbs_in_vector, sizeof value);
    return value;
  }

  [[gnu::always_inline]] static void store(Limb* pass, std::size_t vector, Vector value) {
    __builtin_memcpy(pass + vector * limbs_in_vector, &value, sizeof value);
  }

  // Splits `fields` into pieces of `bits` bits, one for each lane, and returns those of the pass
  // that starts at limb `at`.
  template <unsigned bits>
  [[gnu::always_inline]] static Vector spread(std::uint64_t fields, std::size_t at) {
    Vector shifts;
    CPABE_UNROLLED for (std::size_t i = 0; i < width; ++i) shifts[i] = i * bits;
    return (Vector{} + (fields >> at / pass_limbs * width * bits)) >> shifts & ((1U << bits) - 1);
  }

  static void select(Limb* out, const Limb* if_yes, const Limb* if_no, std::size_t vectors,
                     unsigned lanes) {
    for (std::size_t at = 0; at < limbs_in_vector; at += pass_limbs) {
      const Vector mask = Unit::conceal(-spread<1>(lanes, at));
      for (std::size_t vector = 0; vector < vectors; ++vector) {
        store(out + at, vector,
              (load(if_yes + at, vector) & mask) | (load(if_no + at, vector) & ~mask));
      }
    }
  }

  static unsigned zero_lanes(const Limb* a, std::size_t vectors) {
    unsigned lanes = 0;
    for (std::size_t at = 0; at < limbs_in_vector; at += pass_limbs) {
      Vector any{};
      for (std::size_t vector = 0; vector < vectors; ++vector) any |= load(a + at, vector);
      lanes |= Unit::top_bits(any - 1) << at / pass_limbs * width;  // a vector has spare bits
    }
    return lanes;
  }

  // `vectors` is even.
  template <bool shared>
  static void scan(Limb* out, const Limb* table, std::size_t vectors, std::size_t count,
                   LaneBytes indices) {
    for (std::size_t at = 0; at < limbs_in_vector; at += pass_limbs) {
      const Vector wanted = spread<8>(indices, at);
      std::size_t vector = 0;
      for (; vector + 8 <= vectors; vector += 8)
        scan_stripe<shared, 8>(out, table, vectors, count, wanted, at, vector);
      for (; vector < vectors; vector += 2)
        scan_stripe<shared, 2>(out, table, vectors, count, wanted, at, vector);
    }
  }

  // The pass of a vector that starts at limb `at`, as `gather` makes it.
  [[gnu::always_inline]] static Vector gathered(LanePool pool, std::size_t vector, LaneBytes from,
                                                std::size_t at) {
    if constexpr (width == lane_count) {
      return Unit::permute(load(pool.low, vector), load(pool.high, vector), spread<8>(from, at));
    } else {
      Vector value;
      CPABE_UNROLLED for (std::size_t i = 0; i < width; ++i) {
        const std::size_t lane = from >> 8 * (at / pass_limbs * width + i) & 0xff;
        const Limb* const source = lane < lane_count ? pool.low : pool.high;
        std::uint64_t word;
        __builtin_memcpy(&word,
                         source + vector * limbs_in_vector + lane % lane_count * 64 / limb_bits,
                         sizeof word);
        value[i] = word;
      }
      return value;
    }
  }

  static void gather(Limb* out, LanePool pool, std::size_t vectors, LaneBytes from) {
    for (std::size_t at = 0; at < limbs_in_vector; at += pass_limbs) {
      for (std::size_t i = 0; i < vectors; ++i) store(out + at, i, gathered(pool, i, from, at));
    }
  }

  static constexpr LaneMoves moves = {select, zero_lanes, scan<false>, scan<true>, gather};

 private:
  template <bool shared, std::size_t stripe>
  [[gnu::always_inline]] static void scan_stripe(Limb* out, const Limb* entries,
                                                 std::size_t vectors, std::size_t count,
                                                 Vector wanted, std::size_t at, std::size_t first) {
    std::array<Vector, stripe> found{};
    for (std::size_t entry = 0; entry < count; ++entry, wanted -= 1) {
      // The top bit of x - 1 is set only if the small number x is zero.
      const Vector mask = Unit::conceal(-(((wanted - 1) & ~wanted) >> 63));
      CPABE_UNROLLED for (std::size_t i = 0; i < stripe; ++i) {
        const std::size_t vector = entry * vectors + first + i;
        if constexpr (shared) {
          std::uint64_t word;
          __builtin_memcpy(&word, entries + vector * (64 / limb_bits), sizeof word);
          found[i] |= mask & word;
        } else {
          found[i] |= mask & load(entries + at, vector);
        }
      }
    }
    CPABE_UNROLLED for (std::size_t i = 0; i < stripe; ++i) store(out + at, first + i, found[i]);
  }
};

// Products of vectors, for a unit that multiplies 32 bits by 32. Results are below 2p or p R, and a
// vector may hold carries that are yet to be passed on.
template <class Unit, class M>
struct ByDigits {
  static constexpr std::size_t n = Lanes<M>::vectors;
  using C = Columns<Unit, M, n * lane_bits>;
  using Product = typename C::Sums;
  template <std::size_t count>
  using Vectors = std::array<typename Unit::Vector, count>;

  [[gnu::always_inline]] static void multiply(Product& out, const Vectors<n>& a,
                                              const Vectors<n>& b) {
    C::multiply(out, digits_of(a), digits_of(b));
  }

  [[gnu::always_inline]] static void multiply_onto(Vectors<2 * n>& sum, const Vectors<n>& a,
                                                   const Vectors<n>& b) {
    Product product;
    multiply(product, a, b);
    const Vectors<2 * n> term = to_vectors(product);
    CPABE_UNROLLED for (std::size_t i = 0; i < 2 * n; ++i) sum[i] += term[i];
  }

  [[gnu::always_inline]] static void square(Product& out, const Vectors<n>& a) {
    C::square(out, digits_of(a));
  }

  [[gnu::always_inline]] static void from_vectors(Product& out, const Vectors<2 * n>& wide) {
    out = recut<lane_bits, C::bits, C::steps + C::count>(wide);
  }

  [[gnu::always_inline]] static Vectors<2 * n> to_vectors(const Product& product) {
    return recut<C::bits, lane_bits, 2 * n>(widened(C::carry(product)));
  }

  [[gnu::always_inline]] static Vectors<n> reduce(const Product& product) {
    typename C::Reduced digits;
    C::reduce(digits, product);
    return recut<C::bits, lane_bits, n, C::last_step_bits>(widened(digits));
  }

 private:
  [[gnu::always_inline]] static typename C::Digits digits_of(const Vectors<n>& a) {
    const Vectors<C::count> pieces = recut<lane_bits, C::bits, C::count>(a);
    typename C::Digits digits;
    CPABE_UNROLLED for (std::size_t i = 0; i < C::count; ++i) digits[i] = Unit::narrow(pieces[i]);
    return digits;
  }

  template <std::size_t count>
  [[gnu::always_inline]] static Vectors<count> widened(
      const std::array<typename Unit::Digit, count>& digits) {
    Vectors<count> vectors;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) vectors[i] = Unit::widen(digits[i]);
    return vectors;
  }
};

template <class Unit, class M, class Multiplier>
class LaneFp {
  using Moves = LaneMovesOf<Unit>;
  using Vector = typename Unit::Vector;
  using Product = typename Multiplier::Product;
  template <std::size_t count>
  using Vectors = std::array<Vector, count>;
  static constexpr std::size_t vectors = Lanes<M>::vectors, words = sizeof(M::value) / 8;
  static constexpr std::uint64_t full = (std::uint64_t{1} << lane_bits) - 1;
  static constexpr std::array<std::uint64_t, vectors> p = pieces_of<lane_bits, vectors>(M::value);
  static constexpr std::array<std::uint64_t, vectors> radix_minus_p = [] {
    std::array<std::uint64_t, vectors> complement = p;
    for (std::uint64_t& vector : complement) vector ^= full;
    ++complement[0];
    return complement;
  }();

 public:
  static constexpr std::size_t n = vectors * limbs_in_vector;

// Runs its statement for each pass, with `at` as the pass's first limb.
#define CPABE_EACH_PASS for (std::size_t at = 0; at < limbs_in_vector; at += Moves::pass_limbs)

  template <std::size_t count, bool subtract, bool modular>
  [[gnu::noinline]] static void combine(Limb* out, const Limb* a, const Limb* b) {
    CPABE_EACH_PASS {
      // a - b is a plus the complement of b, and 1. That carries out unless a < b.
      Vectors<count> sum = load<count>(a + at);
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

  static constexpr BinaryKernel* add = combine<vectors, false, true>;
  static constexpr BinaryKernel* sub = combine<vectors, true, true>;
  static constexpr BinaryKernel* wide_add = combine<2 * vectors, false, true>;
  static constexpr BinaryKernel* wide_sub = combine<2 * vectors, true, true>;
  static constexpr BinaryKernel* plain_add = combine<vectors, false, false>;
  static constexpr BinaryKernel* plain_wide_sub = combine<2 * vectors, true, false>;

  static void half(Limb* out, const Limb* a) {
    CPABE_EACH_PASS {
      Vectors<vectors> even = load<vectors>(a + at);
      const Vector odd = -(even[0] & 1);
      CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) even[i] += odd & p[i];
      pass_carries(even);
      store(out + at, recut<lane_bits, lane_bits, vectors, 1>(even));
    }
  }

  template <bool wide, bool squaring>
  [[gnu::noinline]] static void product(Limb* out, const Limb* a, const Limb* b) {
    CPABE_EACH_PASS {
      Product made;
      if constexpr (squaring) {
        Multiplier::square(made, load<vectors>(a + at));
      } else {
        Multiplier::multiply(made, load<vectors>(a + at), load<vectors>(b + at));
      }
      if constexpr (wide) {
        store(out + at, Multiplier::to_vectors(made));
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
      Multiplier::from_vectors(made, load<2 * vectors>(a + at));
      store_corrected<false>(out + at, Multiplier::reduce(made));
    }
  }

  // The wide sum of the terms, not reduced at all.
  [[gnu::noinline]] static void dot(Limb* out, LanePool a, LanePool b, const DotTerm* terms,
                                    std::size_t count) {
    CPABE_EACH_PASS {
      Vectors<2 * vectors> sum{};
      for (const DotTerm* term = terms; term != terms + count; ++term) {
        Vectors<vectors> first, second;
        CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) {
          first[i] = Moves::gathered(a, i, term->a, at);
          second[i] = Moves::gathered(b, i, term->b, at);
        }
        Multiplier::multiply_onto(sum, first, second);
      }
      pass_carries(sum);
      store(out + at, sum);
    }
  }

  // Karatsuba's method, on the three sums. Those of six terms leave coefficients below 12 p^2.
  static void fp2_dot(Limb* out, LanePool a, LanePool b, const DotTerm* terms, std::size_t count) {
    static_assert(M::bits + 4 <= vectors * lane_bits);
    alignas(64) Limb sums[4][n], first[2 * n], last[2 * n], middle[2 * n];
    plain_add(sums[0], a.low, a.low + n);
    plain_add(sums[1], a.high, a.high + n);
    plain_add(sums[2], b.low, b.low + n);
    plain_add(sums[3], b.high, b.high + n);
    dot(first, a, b, terms, count);
    dot(last, {a.low + n, a.high + n}, {b.low + n, b.high + n}, terms, count);
    dot(middle, {sums[0], sums[1]}, {sums[2], sums[3]}, terms, count);
    plain_wide_sub(middle, middle, first);
    plain_wide_sub(middle, middle, last);
    wide_sub(first, first, last);
    reduce(out, first);
    reduce(out + n, middle);
  }

  static void from_words(Limb* out, const Limb* a) {
    using lanes::change_radix;
    alignas(64) static constexpr auto factor =
        lanes::in_every_lane<M>(change_radix<M>(change_radix<M>(M::radix)));
    CPABE_EACH_PASS store(out + at, recut<64, lane_bits, vectors>(load<words>(a + at)));
    mul(out, out, &factor[0]);
  }

  static void to_words(Limb* out, const Limb* a) {
    alignas(64) static constexpr auto factor = lanes::in_every_lane<M>(M::radix);
    alignas(64) Limbs<n> scaled;
    mul(&scaled[0], a, &factor[0]);
    CPABE_EACH_PASS store(out + at, recut<lane_bits, 64, words>(load<vectors>(&scaled[at])));
  }

#undef CPABE_EACH_PASS

 private:
  template <std::size_t count>
  [[gnu::always_inline]] static Vectors<count> load(const Limb* pass) {
    Vectors<count> value;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) value[i] = Moves::load(pass, i);
    return value;
  }

  template <std::size_t count>
  [[gnu::always_inline]] static void store(Limb* pass, const Vectors<count>& value) {
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) Moves::store(pass, i, value[i]);
  }

  // Returns the carry out of the top vector.
  template <std::size_t count>
  [[gnu::always_inline]] static Vector pass_carries(Vectors<count>& value,
                                                    Vector carry = Vector{}) {
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
      const Vector sum = value[i] + carry;
      carry = sum >> lane_bits;
      value[i] = sum & full;
    }
    return carry;
  }

  // Brings the upper `vectors` vectors of a sum below p, by taking p away if they reach it, or
  // those of a difference, by adding p if it borrowed.
  template <bool difference, std::size_t count>
  [[gnu::always_inline]] static void store_corrected(Limb* pass, const Vectors<count>& value) {
    constexpr std::size_t lower = count - vectors;
    Vector carry{};
    CPABE_UNROLLED for (std::size_t i = 0; i != lower; ++i) {
      const Vector sum = value[i] + carry;
      carry = sum >> lane_bits;
      Moves::store(pass, i, sum & full);
    }
    const std::uint64_t* const correction = in_memory(difference ? p : radix_minus_p);
    Vectors<vectors> same, moved;
    CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) {
      same[i] = value[lower + i];
      moved[i] = same[i] + correction[i];
    }
    const Vector same_carry = pass_carries(same, carry), moved_carry = pass_carries(moved, carry);
    const Vector keep = difference ? -same_carry : moved_carry - 1;
    CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) {
      Moves::store(pass, lower + i, (same[i] & keep) | (moved[i] & ~keep));
    }
  }
};

template <class Unit, class M, class Multiplier = ByDigits<Unit, M>>
constexpr LaneKernels lane_kernels_from(double cost) {
  using Base = LaneFp<Unit, M, Multiplier>;
  return {kernels_from<WithFp2<Base, 64>>(),
          Base::from_words,
          Base::to_words,
          Base::fp2_dot,
          LaneMovesOf<Unit>::moves,
          cost};
}

}  // namespace cpabe
