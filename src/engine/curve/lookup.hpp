// Constant-time table look-ups, indexed by a pattern of secret signs.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "engine/field/packing.hpp"

namespace cpabe {

// Reads every entry, in stripes that fit the vector registers of any processor.
template <MadeOfLimbs Entry>
Entry scan_table(std::span<const Entry> table, unsigned index) {
  using Vector = std::uint32_t __attribute__((vector_size(16)));
  constexpr std::size_t vectors = sizeof(Entry) / sizeof(Vector);
  constexpr std::size_t stripe = vectors % 6 == 0 ? 6 : vectors % 4 == 0 ? 4 : 2 + vectors % 2;
  static_assert(sizeof(Entry) % (stripe * sizeof(Vector)) == 0);

  Entry found;
  const Vector wanted = Vector{} + index;
  for (std::size_t at = 0; at < sizeof(Entry); at += stripe * sizeof(Vector)) {
    std::array<Vector, stripe> gathered{};
    Vector position{};
    for (const Entry& entry : table) {
      auto mask = std::bit_cast<Vector>(position == wanted);
#ifdef __AVX512F__
      asm("" : "+v"(mask));  // or a build for this processor alone may get masked loads
#endif
      position += 1;
#pragma GCC unroll 6
      for (std::size_t i = 0; i < stripe; ++i) {
        Vector piece;
        std::memcpy(&piece, reinterpret_cast<const char*>(&entry) + at + i * sizeof piece,
                    sizeof piece);
        gathered[i] |= piece & mask;
      }
    }
    std::memcpy(reinterpret_cast<char*>(&found) + at, gathered.data(), sizeof gathered);
  }
  return found;
}

// On ARMv7 this header is compiled without NEON, so the scan is the backend's.
template <MadeOfLimbs Entry>
requires is_over_digits<Entry> Entry scan_table(std::span<const Entry> table, unsigned index) {
  Entry found;
  scan_digits(limbs_of(found), limbs_of(table[0]), limbs_in<Entry>, table.size(), index);
  return found;
}

// For an entry that is spread over the lanes.
template <MadeOfWords Entry>
requires(!MadeOfLimbs<Entry>) Entry scan_table(std::span<const Entry> table, unsigned index) {
  Entry found;
  lane_moves.load()->scan(limbs_of(found), limbs_of(table[0]),
                          sizeof(Entry) / (limbs_in_vector * sizeof(Limb)), table.size(),
                          index * one_in_each_lane);
  return found;
}

// Looks up each lane's entry in that lane's own table.
template <HoldsLanes Entry>
Entry scan_lanes(std::span<const Entry> table, LaneBytes indices) {
  Entry found;
  lane_moves.load()->scan(limbs_of(found), limbs_of(table[0]), vectors_in<Entry>, table.size(),
                          indices);
  return found;
}

// Looks up each lane's entry in one table of single elements.
template <MadeOfLimbs Entry>
Packed<Entry> scan_lanes(std::span<const Entry> table, LaneBytes indices) {
  using M = typename PackedOf<Entry>::Of;
  std::array<WordVectors<M>, sizeof(Entry) / sizeof(Fp<M>)> words;
  lane_moves.load()->scan_shared(limbs_of(words), limbs_of(table[0]), sizeof(Entry) / 8,
                                 table.size(), indices);
  Packed<Entry> found;
  for (std::size_t i = 0; i < words.size(); ++i) {
    lane_kernels<M>->from_words(limbs_of(found) + i * Fp<Lanes<M>>::limb_count, limbs_of(words[i]));
  }
  return found;
}

// The sum of some bases, each added or subtracted as its bit of `signs` says. The table holds the
// sums in which the last base is added; the others are their negatives.
template <class Group, class Stored>
typename Group::Entry signed_lookup(std::span<const Stored> table, LaneBytes signs) {
  const auto size = static_cast<unsigned>(table.size());
  if constexpr (HoldsLanes<typename Group::Entry>) {
    const LaneBytes negative = ~signs >> std::countr_zero(size) & one_in_each_lane;
    const LaneBytes indices = (signs ^ negative * 255) & one_in_each_lane * (size - 1);
    // The product gathers the lowest bits of the eight bytes in its top byte.
    const auto lanes = static_cast<unsigned>(negative * 0x0102'0408'1020'4080 >> 56);
    return Group::negate_entry_if(Choice::of_lanes(lanes), scan_lanes(table, indices));
  } else {
    const Choice negative = Choice::is_zero(signs & size);
    const auto index = static_cast<unsigned>(signs ^ negative.mask<unsigned>()) & (size - 1);
    return Group::negate_entry_if(negative, scan_table(table, index));
  }
}

}  // namespace cpabe
