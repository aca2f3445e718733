// A secret scalar as a regular pattern of signs.
#pragma once

#include "engine/field/lanes.hpp"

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

  // `position` is a multiple of 8.
  std::uint8_t eight_at(std::size_t dimension, std::size_t position) const {
    return static_cast<std::uint8_t>(parts_[dimension][position / limb_bits] >>
                                     position % limb_bits);
  }

 private:
  using Part = typename Lattice::Part;
  static constexpr std::size_t part_limbs = std::tuple_size_v<Part>;

  std::array<Part, Lattice::dimensions> parts_{};
};

// The same for one scalar in each SIMD lane. Each lane's sign takes a byte.
template <class Lattice>
class LaneSigns {
 public:
  template <class Fr>
  LaneSigns(const std::array<Fr, lane_count>& scalars, std::size_t length) {
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      const Signs<Lattice> signs(scalars[lane], length);
      for (std::size_t d = 0; d < Lattice::dimensions; ++d) {
        for (std::size_t i = 0; i < (length + 7) / 8; ++i) {
          bytes_[d][i] |= LaneBytes{signs.eight_at(d, 8 * i)} << 8 * lane;
        }
      }
    }
  }

  LaneBytes at(std::size_t dimension, std::size_t position) const {
    return bytes_[dimension][position / 8] >> position % 8 & one_in_each_lane;
  }

 private:
  std::array<std::array<LaneBytes, sizeof(typename Lattice::Part)>, Lattice::dimensions> bytes_{};
};

template <class Group>
using SignsFor =
    std::conditional_t<HoldsLanes<typename Group::Entry>, LaneSigns<typename Group::Lattice>,
                       Signs<typename Group::Lattice>>;

}  // namespace cpabe
