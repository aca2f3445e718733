// A set of serials at a bit each. Those of a renewal are many and scattered, so that as ranges they
// would take thirty times the room.
#pragma once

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
      for (std::size_t i = 0; i < 8 * piece.bits.size(); ++i) {
        if ((piece.bits[i / 8] << i % 8 & 0x80) != 0) visit(piece.first + i);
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
