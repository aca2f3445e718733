// Eight field elements side by side, one in each lane, as a field type that every formula takes.
//
// Fp<Lanes<M>> has the kernels and the contract of kernels.hpp, but another layout. It is a list
// of vectors. Vector i is eight 64-bit words, which hold bits 52 i to 52 i + 51 of each lane's
// number. With n vectors, R = 2^(52 n). Only the kernels are compiled for a SIMD unit. They work on
// plain memory, so the formulas over them are baseline code, and the same for every unit.
#pragma once

#include <atomic>

#include "engine/field/kernels.hpp"

namespace cpabe {

inline constexpr std::size_t lane_count = 8, lane_bits = 52;
inline constexpr std::size_t limbs_in_vector = lane_count * 64 / limb_bits;

constexpr std::size_t passes_for(std::size_t items) {
  return (items + lane_count - 1) / lane_count;
}

#ifdef CPABE_HAS_LANES
inline constexpr bool built_with_lanes = true;
#else
inline constexpr bool built_with_lanes = false;
#endif

// The curves that only reproduce the papers have no SIMD or ARM kernels, which keeps the build
// short.
template <class Modulus>
inline constexpr bool has_lanes = built_with_lanes&& Modulus::has_all_kernels;

// A small number for each lane, in a byte each.
using LaneBytes = std::uint64_t;
inline constexpr LaneBytes one_in_each_lane = ~LaneBytes{0} / 255;

// `count` pieces of `bits` bits of a constant, lowest first.
template <std::size_t bits, std::size_t count, std::size_t n>
constexpr std::array<std::uint64_t, count> pieces_of(const Limbs<n>& value) {
  std::array<std::uint64_t, count> pieces{};
  // NOLINTNEXTLINE(misc-redundant-expression): which bound is the lower depends on the field
  for (std::size_t i = 0; i < bits * count && i < n * limb_bits; ++i) {
    pieces[i / bits] |= std::uint64_t{bit_of(value, i)} << i % bits;
  }
  return pieces;
}

// Converts a constant from the ordinary Montgomery form to the one with R = 2^to.
template <class M, class Integer>
constexpr Integer change_radix(Integer value, std::size_t to) {
  constexpr std::size_t from = 8 * sizeof(Integer), n = sizeof(Integer) / sizeof(Limb);
  for (std::size_t bits = from; bits < to; ++bits) {
    Integer less{};
    add_limbs<n>(value.data(), value.data(), value.data());
    if (subtract_limbs<n>(less.data(), value.data(), M::value.data()) == 0) value = less;
  }
  for (std::size_t bits = to; bits < from; ++bits) {
    if (value[0] % 2 != 0) add_limbs<n>(value.data(), value.data(), M::value.data());
    for (std::size_t i = 0; i < n; ++i) {
      value[i] = value[i] >> 1 | (i + 1 < n ? value[i + 1] << (limb_bits - 1) : 0);
    }
  }
  return value;
}

namespace lanes {

template <class M>
inline constexpr std::size_t vectors =
    (M::bits + 2 + lane_bits - 1) / lane_bits;  // so that 4 p < R

template <class M, class Integer>
constexpr Integer change_radix(const Integer& value) {
  return cpabe::change_radix<M>(value, lane_bits * vectors<M>);
}

template <class M, class Integer>
constexpr Limbs<vectors<M> * limbs_in_vector> in_every_lane(const Integer& value) {
  const auto pieces = pieces_of<lane_bits, vectors<M>>(value);
  Limbs<vectors<M> * limbs_in_vector> spread{};
  for (std::size_t i = 0; i < spread.size(); ++i) {
    spread[i] = static_cast<Limb>(pieces[i / limbs_in_vector] >> i * limb_bits % 64);
  }
  return spread;
}

}  // namespace lanes

template <class M>
struct Lanes : M {
  using Scalar = M;
  static constexpr std::size_t vectors = lanes::vectors<M>;
  static constexpr auto radix = lanes::in_every_lane<M>(lanes::change_radix<M>(M::radix));
};

template <class M>
concept InLanes = requires {
  typename M::Scalar;
};

template <class T>
inline constexpr bool is_over_lanes = false;
template <class M>
inline constexpr bool is_over_lanes<Lanes<M>> = true;
template <template <class> class Outer, class Inner>
inline constexpr bool is_over_lanes<Outer<Inner>> = is_over_lanes<Inner>;
template <class Inner, std::size_t count>
inline constexpr bool is_over_lanes<std::array<Inner, count>> = is_over_lanes<Inner>;

// Any type that is built on Fp<Lanes<M>>, such as a point or an element of an extension field.
template <class T>
concept HoldsLanes = MadeOfWords<T> && is_over_lanes<std::remove_cv_t<T>>;

template <HoldsLanes T>
inline constexpr std::size_t vectors_in = sizeof(T) / (limbs_in_vector * sizeof(Limb));

// Two values, whose sixteen lanes are numbered from those of `low` up.
struct LanePool {
  const Limb *low, *high;
};

// One product of a sum. For each lane, it has the numbers of the lanes that hold its factors.
struct DotTerm {
  LaneBytes a, b;
};

// The SIMD routines that do not depend on the field. A set of lanes is a mask with a bit for each.
struct LaneMoves {
  void (*select)(Limb* out, const Limb* if_yes, const Limb* if_no, std::size_t vectors,
                 unsigned lanes);
  unsigned (*zero_lanes)(const Limb* a, std::size_t vectors);
  // Constant-time table look-ups: both read all `count` entries, and give each lane the one at its
  // index. For `scan`, an entry is `vectors` vectors, so each lane has its own table. For
  // `scan_shared`, it is that many words, and all lanes use the same table.
  using Scan = void(Limb* out, const Limb* table, std::size_t vectors, std::size_t count,
                    LaneBytes indices);
  Scan *scan, *scan_shared;
  // Gives each lane the one whose number it has in `from`, which is public.
  void (*gather)(Limb* out, LanePool pool, std::size_t vectors, LaneBytes from);
};

struct LaneKernels {
  Kernels field;
  // Convert from and to the ordinary Montgomery form, held as one vector for each 64-bit word.
  UnaryKernel *from_words, *to_words;
  // The parts of square_repeatedly, for the proofs. Both take values below 2p. The first gives such
  // a value too, and the second an element.
  UnaryKernel *square_loosely, *reduce_once;
  // A sum of up to six products in Fp2, reduced once. The second factors come from the pool of b
  // and xi b. The terms are public.
  void (*fp2_dot)(Limb* out, LanePool a, const Limb* b, const DotTerm* terms, std::size_t count);
  LaneMoves moves;
  // The measured cost of an operation on all lanes, relative to the same on a single element.
  double cost;
};

// Installed with the scalar kernels, if the backend has lanes.
template <class M>
constinit inline const LaneKernels* lane_kernels = nullptr;
constinit inline std::atomic<const LaneMoves*> lane_moves = nullptr;  // the same for every field

// Whether the lanes are fast enough for it to pay to divide a single operation among them.
template <class M>
bool has_fast_lanes() {
  constexpr double break_even = 3;
  return lane_kernels<M> != nullptr && lane_kernels<M>->cost < break_even;
}

template <HoldsLanes T>
T select(Choice choice, const T& if_yes, const T& if_no) {
  T chosen;
  lane_moves.load()->select(limbs_of(chosen), limbs_of(if_yes), limbs_of(if_no), vectors_in<T>,
                            choice.lanes());
  return chosen;
}

template <HoldsLanes T>
Choice is_zero(const T& value) {
  return Choice::of_lanes(lane_moves.load()->zero_lanes(limbs_of(value), vectors_in<T>));
}

// Compares field elements, lane by lane.
template <HoldsLanes T>
Choice equal(const T& a, const T& b) {
  return is_zero(a - b);
}

}  // namespace cpabe
