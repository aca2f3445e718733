// The kernels of engine/field/lanes.hpp, once for every vector unit.
//
// The Unit is that of engine/field/columns.hpp, with top_bits(Vector), a bit for each lane, and
// conceal(Vector), which hides a value from the optimiser. If its Vector has eight lanes, it also
// has permute(low, high, from). If it has fewer, a kernel goes over its operands in passes. Only a
// unit that is compiled for it may include this.
#pragma once

#include "engine/field/by_digits.hpp"
#include "engine/field/composition.hpp"
#include "engine/field/lane_moves.hpp"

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

  template <std::size_t count, bool subtract>
  [[gnu::noinline]] static void combine(Limb* out, const Limb* a, const Limb* b) {
    CPABE_EACH_PASS {
      // a - b is a plus the complement of b, and 1. That carries out unless a < b.
      Vectors<count> sum = load<count>(a + at);
      CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
        sum[i] += Moves::load(b + at, i) ^ (subtract ? full : 0);
      }
      if constexpr (subtract) sum[0] += 1;
      store_corrected<subtract>(out + at, sum);
    }
  }

  static constexpr BinaryKernel* add = combine<vectors, false>;
  static constexpr BinaryKernel* sub = combine<vectors, true>;
  static constexpr BinaryKernel* wide_add = combine<2 * vectors, false>;
  static constexpr BinaryKernel* wide_sub = combine<2 * vectors, true>;

  static void half(Limb* out, const Limb* a) {
    CPABE_EACH_PASS {
      Vectors<vectors> even = load<vectors>(a + at);
      const Vector odd = -(even[0] & 1);
      CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) even[i] += odd & p[i];
      pass_carries(even);
      store(out + at, recut<lane_bits, lane_bits, vectors, 1>(even));
    }
  }

  enum class Result { wide, below_twice_p, element };

  template <Result result, bool squaring>
  [[gnu::noinline]] static void product(Limb* out, const Limb* a, const Limb* b) {
    CPABE_EACH_PASS {
      Product made;
      if constexpr (squaring) {
        Multiplier::square(made, load<vectors>(a + at));
      } else {
        Multiplier::multiply(made, load<vectors>(a + at), load<vectors>(b + at));
      }
      if constexpr (result == Result::wide) {
        store(out + at, Multiplier::to_vectors(made));
      } else if constexpr (result == Result::below_twice_p) {
        store_carried(out + at, Multiplier::reduce_product(made));
      } else {
        store_corrected<false>(out + at, Multiplier::reduce_product(made));
      }
    }
  }

  static constexpr BinaryKernel* mul = product<Result::element, false>;
  static constexpr BinaryKernel* mul_wide = product<Result::wide, false>;
  static void square(Limb* out, const Limb* a) { product<Result::element, true>(out, a, a); }
  static void square_wide(Limb* out, const Limb* a) { product<Result::wide, true>(out, a, a); }

  static void square_loosely(Limb* out, const Limb* a) {
    product<Result::below_twice_p, true>(out, a, a);
  }

  [[gnu::noinline]] static void reduce_once(Limb* out, const Limb* a) {
    CPABE_EACH_PASS store_corrected<false>(out + at, load<vectors>(a + at));
  }

  // With no selection in between, a squaring can start on the lowest vectors while the one before
  // is still making the highest.
  static void square_repeatedly(Limb* out, const Limb* a, std::size_t times) {
    square_loosely(out, a);
    while (--times != 0) square_loosely(out, out);
    reduce_once(out, out);
  }

  [[gnu::noinline]] static void reduce(Limb* out, const Limb* a) {
    CPABE_EACH_PASS {
      Product made;
      Multiplier::from_vectors(made, load<2 * vectors>(a + at));
      store_corrected<false>(out + at, Multiplier::reduce(made));
    }
  }

  static void fp2_reduce(Limb* out, const Limb* a) {
    if constexpr (Multiplier::works_on_vectors) {
      reduce_two(out, a);
    } else {
      reduce(out, a);
      reduce(out + n, a + 2 * n);
    }
  }

  static void fp2_mul_wide(Limb* out, const Limb* a, const Limb* b) {
    fp2_product<true>(out, a, b);
  }
  static void fp2_square_wide(Limb* out, const Limb* a) { fp2_squared<true>(out, a); }

  static void fp2_mul(Limb* out, const Limb* a, const Limb* b) {
    alignas(64) Limb sums[4 * n];
    fp2_product<must_carry>(sums, a, b);
    fp2_reduce(out, sums);
  }

  static void fp2_square(Limb* out, const Limb* a) {
    alignas(64) Limb sums[4 * n];
    fp2_squared<must_carry>(sums, a);
    fp2_reduce(out, sums);
  }

  static void mul_two(Limb* out, const Limb* a, const Limb* b, const Limb* c, const Limb* d) {
    alignas(64) Limb sums[4 * n];
    add_product<must_carry>(sums, nothing, a, b);
    add_product<must_carry>(sums + 2 * n, nothing, c, d);
    fp2_reduce(out, sums);
  }

  // The method of fp2_product, on sums of terms. Six terms leave coefficients below 36 p^2.
  static void fp2_dot(Limb* out, LanePool a, const Limb* b, const DotTerm* terms,
                      std::size_t count) {
    static_assert(M::bits + 6 <= vectors * lane_bits);
    alignas(64) Limb a_low[n], a_high[n], sum[n], difference[n], xi_sum[n], xi_difference[n];
    alignas(64) Limb shared[2 * n], sums[4 * n];
    loose_sum<1, -1>(a_low, a.low, a.low + n);
    loose_sum<1, -1>(a_high, a.high, a.high + n);
    // The coefficients of xi b are b0 - b1 and b0 + b1. Their sum is 2 b0, their difference -2 b1.
    loose_sum<1, 1>(sum, b, b + n);
    loose_sum<1, -1>(difference, b, b + n);
    loose_sum<1, 1>(xi_sum, b, b);
    loose_sum<-1, -1>(xi_difference, b + n, b + n);
    dot(shared, nothing, {a_low, a_high}, {b + n, sum}, terms, count);
    dot(sums, shared, a, {difference, xi_difference}, terms, count);
    dot(sums + 2 * n, shared, {a.low + n, a.high + n}, {sum, xi_sum}, terms, count);
    fp2_reduce(out, sums);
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

 private:
  // Whether a sum of products needs its carries passed on before it is reduced.
  static constexpr bool must_carry = !Multiplier::works_on_vectors;
  alignas(64) static constexpr Limb nothing[2 * n] = {};

  // The sum of a or p - a, and b or p - b, as the signs say. It is at most 2 p.
  template <int a_sign, int b_sign>
  [[gnu::noinline]] static void loose_sum(Limb* out, const Limb* a, const Limb* b) {
    // p - x is p + 1 plus the complement of x, without the carry out of the top vector.
    constexpr std::uint64_t negated = (a_sign < 0 ? 1 : 0) + (b_sign < 0 ? 1 : 0);
    static constexpr auto offset = [] {
      std::array<std::uint64_t, vectors> multiple = p;
      ++multiple[0];
      for (std::uint64_t& vector : multiple) vector *= negated;
      return multiple;
    }();
    CPABE_EACH_PASS {
      Vectors<vectors> sum;
      CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) {
        sum[i] = (Moves::load(a + at, i) ^ (a_sign < 0 ? full : 0)) +
                 (Moves::load(b + at, i) ^ (b_sign < 0 ? full : 0));
        if constexpr (negated != 0) sum[i] += in_memory(offset)[i];
      }
      store_carried(out + at, sum);
    }
  }

  // The wide value start + a b.
  template <bool carried>
  [[gnu::noinline]] static void add_product(Limb* out, const Limb* start, const Limb* a,
                                            const Limb* b) {
    CPABE_EACH_PASS {
      Vectors<2 * vectors> sum = load<2 * vectors>(start + at);
      Multiplier::multiply_onto(sum, load<vectors>(a + at), load<vectors>(b + at));
      if constexpr (carried) pass_carries(sum);
      store(out + at, sum);
    }
  }

  // The same with a sum of terms.
  [[gnu::noinline]] static void dot(Limb* out, const Limb* start, LanePool a, LanePool b,
                                    const DotTerm* terms, std::size_t count) {
    CPABE_EACH_PASS {
      Vectors<2 * vectors> sum = load<2 * vectors>(start + at);
      for (const DotTerm* term = terms; term != terms + count; ++term) {
        // Or the optimiser loads all four pools before the loop, and copies them to the stack.
        asm("" : "+r"(a.low), "+r"(a.high), "+r"(b.low), "+r"(b.high) : "r"(term));
        Vectors<vectors> first, second;
        CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) {
          first[i] = Moves::gathered(a, i, term->a, at);
          second[i] = Moves::gathered(b, i, term->b, at);
        }
        Multiplier::multiply_onto(sum, first, second);
      }
      if constexpr (must_carry) pass_carries(sum);
      store(out + at, sum);
    }
  }

  // With k = (a0 - a1) b1, the product is k + a0 (b0 - b1) + (k + a1 (b0 + b1)) u. That takes three
  // products, as Karatsuba's method does, but no wide value is subtracted.
  template <bool carried>
  static void fp2_product(Limb* out, const Limb* a, const Limb* b) {
    alignas(64) Limb a_difference[n], b_difference[n], b_sum[n], shared[2 * n];
    loose_sum<1, -1>(a_difference, a, a + n);
    loose_sum<1, -1>(b_difference, b, b + n);
    loose_sum<1, 1>(b_sum, b, b + n);
    add_product<must_carry>(shared, nothing, a_difference, b + n);
    add_product<carried>(out, shared, a, b_difference);
    add_product<carried>(out + 2 * n, shared, a + n, b_sum);
  }

  // (a0 + a1)(a0 - a1) + 2 a0 a1 u.
  template <bool carried>
  static void fp2_squared(Limb* out, const Limb* a) {
    alignas(64) Limb sum[n], difference[n], doubled[n];
    loose_sum<1, 1>(sum, a, a + n);
    loose_sum<1, -1>(difference, a, a + n);
    loose_sum<1, 1>(doubled, a, a);
    add_product<carried>(out, nothing, sum, difference);
    add_product<carried>(out + 2 * n, nothing, doubled, a + n);
  }

  // Each step of a reduction waits for the one before, so two reductions take turns.
  [[gnu::noinline]] static void reduce_two(Limb* out, const Limb* a) {
    CPABE_EACH_PASS {
      Product first = load<2 * vectors>(a + at), second = load<2 * vectors>(a + 2 * n + at);
      CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) {
        Multiplier::clear(first, i);
        Multiplier::clear(second, i);
      }
      store_corrected<false>(out + at, Multiplier::upper(first));
      store_corrected<false>(out + n + at, Multiplier::upper(second));
    }
  }

#undef CPABE_EACH_PASS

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

  // Adds each vector's carry to the next, and returns the top one's. Only that one is cleared.
  template <std::size_t count>
  [[gnu::always_inline]] static Vector add_carries(Vectors<count>& value, Vector carry) {
    CPABE_UNROLLED for (Vector& vector : value) {
      vector += carry;
      carry = vector >> lane_bits;
    }
    value.back() &= full;
    return carry;
  }

  template <std::size_t count>
  [[gnu::always_inline]] static void pass_carries(Vectors<count>& value) {
    add_carries(value, Vector{});
    CPABE_UNROLLED for (Vector& vector : value) vector &= full;
  }

  [[gnu::always_inline]] static void store_carried(Limb* pass, Vectors<vectors> value) {
    pass_carries(value);
    store(pass, value);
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
    const Vector same_carry = add_carries(same, carry), moved_carry = add_carries(moved, carry);
    const Vector keep = difference ? -same_carry : moved_carry - 1;
    // The masks that select also cut off the carries.
    const Vector of_same = Unit::conceal(keep & full), of_moved = Unit::conceal(~keep & full);
    CPABE_UNROLLED for (std::size_t i = 0; i < vectors; ++i) {
      Moves::store(pass, lower + i, (same[i] & of_same) | (moved[i] & of_moved));
    }
  }
};

template <class Unit, class M, class Multiplier = ByDigits<Unit, M>>
constexpr LaneKernels lane_kernels_from(double cost) {
  using Base = LaneFp<Unit, M, Multiplier>;
  Kernels field = kernels_from<WithFp2Sums<Base, 64>>();
  if constexpr (Multiplier::works_on_vectors) field.mul_two = Base::mul_two;
  return {field,
          Base::from_words,
          Base::to_words,
          Base::square_loosely,
          Base::reduce_once,
          Base::fp2_dot,
          LaneMovesOf<Unit>::moves,
          cost};
}

}  // namespace cpabe
