// A set of serials at a bit each. Those of a renewal are many and scattered, so that as ranges they
// would take thirty times the room.
#pragma once

#include <bit>
#include <nlohmann/json_fwd.hpp>

#include "base/bytes.hpp"

namespace cpabe::authority {

class SerialBitmap {
 public:
  static SerialBitmap read(const nlohmann::ordered_json& list);
  nlohmann::ordered_json to_json() const;

  // It must not be below one that is there.
  void append(std::uint64_t serial);

  // In ascending order.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const Piece& piece : pieces_) {
      for (std::size_t i = 0; i < piece.bits.size(); ++i) {
        for (std::uint8_t rest = piece.bits[i]; rest != 0;) {
          const auto bit = static_cast<unsigned>(std::countl_zero(rest));
          visit(piece.first + 8 * i + bit);
          rest &= 0x7f >> bit;
        }
      }
    }
  }

 private:
  struct Piece {
    std::uint64_t first;
    Bytes bits;
  };

  std::vector<Piece> pieces_;
};

}  // namespace cpabe::authority
