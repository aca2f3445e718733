// Eight field elements side by side, one in each lane, as a field type that every formula takes.
//
// Fp<Lanes<M>> has the kernels and the contract of engine/field/kernels.hpp, but for its layout:
// row i is eight 64-bit words, with bits 52 i to 52 i + 51 of each lane's number, and R = 2^(52
// rows). Only the kernels are compiled for a vector unit. They see plain memory, so the formulas
// over them are baseline code, and the same code for every unit.
#pragma once

#include <atomic>

#include "engine/field/kernels.hpp"

namespace cpabe {

inline constexpr std::size_t lane_count = 8, row_bits = 52;
inline constexpr std::size_t limbs_in_row = lane_count * 64 / limb_bits;

constexpr std::size_t passes_for(std::size_t rows) { return (rows + lane_count - 1) / lane_count; }

#ifdef CPABE_HAS_LANES
inline constexpr bool built_with_lanes = true;
#else
inline constexpr bool built_with_lanes = false;
#endif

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

namespace lanes {

template <class M>
inline constexpr std::size_t rows = (M::bits + 2 + row_bits - 1) / row_bits;  // so that 4 p < R

// A scalar's Montgomery form, as the same element's in lanes. For constants alone.
template <class M, class Integer>
constexpr Integer change_radix(Integer value) {
  constexpr std::size_t from = 8 * sizeof(Integer), to = row_bits * rows<M>,
                        n = sizeof(Integer) / sizeof(Limb);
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

template <class M, class Integer>
constexpr Limbs<rows<M> * limbs_in_row> in_every_lane(const Integer& value) {
  const auto pieces = pieces_of<row_bits, rows<M>>(value);
  Limbs<rows<M> * limbs_in_row> spread{};
  for (std::size_t i = 0; i < spread.size(); ++i) {
    spread[i] = static_cast<Limb>(pieces[i / limbs_in_row] >> i * limb_bits % 64);
  }
  return spread;
}

}  // namespace lanes

template <class M>
struct Lanes : M {
  using Scalar = M;
  static constexpr std::size_t rows = lanes::rows<M>;
  static constexpr auto radix = lanes::in_every_lane<M>(lanes::change_radix<M>(M::radix));
};

template <class M>
concept InLanes = requires {
  typename M::Scalar;
};

// Anything that is made of such elements.
template <class T>
concept MadeOfRows = MadeOfWords<T> && alignof(T) == limbs_in_row * sizeof(Limb);

template <MadeOfRows T>
inline constexpr std::size_t rows_in = sizeof(T) / alignof(T);  // NOLINT: T may be one row

// What a vector unit supplies beside each field's Kernels. A set of lanes has a bit for each.
struct LaneMoves {
  void (*select)(Limb* out, const Limb* if_yes, const Limb* if_no, std::size_t rows,
                 unsigned lanes);
  unsigned (*zero_lanes)(const Limb* a, std::size_t rows);
  // Both read all of a table of `count` entries, and give each lane the entry of its index. In the
  // first, an entry has `rows` rows. In the second it has that many words, which all lanes share.
  using Scan = void(Limb* out, const Limb* table, std::size_t rows, std::size_t count,
                    LaneBytes indices);
  Scan *scan, *scan_shared;
};

struct LaneKernels {
  Kernels field;
  // From and to scalars' Montgomery forms, in a row for each of their 64-bit words.
  UnaryKernel *from_words, *to_words;
  LaneMoves moves;
  // What an operation on all lanes costs, in units of the same on one scalar. As measured.
  double cost;
};

// Installed with the scalar kernels, if the backend has lanes.
template <class M>
constinit inline const LaneKernels* lane_kernels = nullptr;
constinit inline std::atomic<const LaneMoves*> lane_moves = nullptr;  // the same for every field

template <MadeOfRows T>
T select(Choice choice, const T& if_yes, const T& if_no) {
  T chosen;
  lane_moves.load()->select(limbs_of(chosen), limbs_of(if_yes), limbs_of(if_no), rows_in<T>,
                            choice.lanes());
  return chosen;
}

template <MadeOfRows T>
Choice is_zero(const T& value) {
  return Choice::of_lanes(lane_moves.load()->zero_lanes(limbs_of(value), rows_in<T>));
}

// Of field elements.
template <MadeOfRows T>
Choice equal(const T& a, const T& b) {
  return is_zero(a - b);
}

}  // namespace cpabe
