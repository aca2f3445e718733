// A secret scalar as a regular pattern of signs, and the masked look-up that the pattern drives.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "field/limbs.hpp"

namespace cpabe {

// Writes k as the sum of sign(d, i) 2^i lambda^d over d < dimensions and i < length, modulo r,
// where lambda is the eigenvalue of the group's endomorphism and every sign is +1 or -1. No digit
// is zero, so every scalar takes the same operations.
//
// A run of signs sums to 2 e + 1, where e is the two's complement number with the same bits, its
// top one flipped. So it is (k - sum of lambda^d) / 2 that is split, by Babai's rounding (Gallant,
// Lambert and Vanstone for two dimensions; Galbraith and Scott for more).
template <class Lattice>
class Signs {
 public:
  // `length` is at least Lattice::bits, and at most 32 more.
  template <class Fr>
  Signs(const Fr& scalar, std::size_t length) {
    const auto k = half(scalar - Lattice::sum_of_eigenvalue_powers).to_integer();
    constexpr std::size_t k_limbs = k.size(), point = Lattice::rounding[0].size();
    static_assert(part_limbs <= k_limbs);
    std::copy_n(k.begin(), part_limbs, parts_[0].begin());
    for (std::size_t row = 0; row < Lattice::dimensions; ++row) {
      Limbs<k_limbs + point> scaled;
      multiply_limbs<k_limbs, point>(scaled.data(), k.data(), Lattice::rounding[row].data());
      Part nearest{scaled[point - 1] >> (limb_bits - 1)};
      add_limbs<part_limbs>(nearest.data(), nearest.data(), &scaled[point]);
      for (std::size_t d = 0; d < Lattice::dimensions; ++d) {
        const Part& entry = Lattice::basis[row * Lattice::dimensions + d];
        Limbs<2 * part_limbs> term;
        multiply_limbs<part_limbs, part_limbs>(term.data(), nearest.data(), entry.data());
        subtract_limbs<part_limbs>(parts_[d].data(), parts_[d].data(), term.data());
      }
    }
    for (Part& part : parts_) part[(length - 1) / limb_bits] ^= Limb{1} << (length - 1) % limb_bits;
  }

  // 1 for plus, 0 for minus.
  unsigned at(std::size_t dimension, std::size_t position) const {
    return bit_of(parts_[dimension], position);
  }

 private:
  using Part = typename Lattice::Part;
  static constexpr std::size_t part_limbs = std::tuple_size_v<Part>;

  std::array<Part, Lattice::dimensions> parts_{};
};

// Reads every entry, in stripes that fit the vector registers of any processor.
template <MadeOfLimbs Entry>
Entry scan_table(std::span<const Entry> table, unsigned index) {
  using Vector = std::uint32_t __attribute__((vector_size(16)));
  constexpr std::size_t vectors = sizeof(Entry) / sizeof(Vector);
  constexpr std::size_t stripe = vectors % 6 == 0 ? 6 : vectors % 4 == 0 ? 4 : 2;
  static_assert(sizeof(Entry) % (stripe * sizeof(Vector)) == 0);

  Entry found;
  const Vector wanted = Vector{} + index;
  for (std::size_t at = 0; at < sizeof(Entry); at += stripe * sizeof(Vector)) {
    std::array<Vector, stripe> gathered{};
    Vector position{};
    for (const Entry& entry : table) {
      const auto mask = std::bit_cast<Vector>(position == wanted);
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

// The sum of some bases, each added or subtracted as its bit of `signs` says. The table holds the
// sums in which the last base is added; the others are their negatives.
template <class Group>
typename Group::Entry signed_lookup(std::span<const typename Group::Entry> table, unsigned signs) {
  const auto size = static_cast<unsigned>(table.size());
  const Choice negative = Choice::is_zero(signs & size);
  const unsigned index = (signs ^ negative.mask<unsigned>()) & (size - 1);
  return Group::negate_entry_if(negative, scan_table(table, index));
}

}  // namespace cpabe
