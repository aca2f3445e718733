// The SIMD routines that move data and do not depend on the field, once for every vector unit.
// engine/field/lane_kernels.hpp says what a Unit is.
#pragma once

#include "engine/field/columns.hpp"

namespace cpabe {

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
      Vector value{};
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

}  // namespace cpabe
