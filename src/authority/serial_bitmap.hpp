// A set of serials at a bit each. Those of a renewal are many and scattered, so that as ranges they
// would take thirty times the room.
#pragma once

#include <bit>
#include <nlohmann/json_fwd.hpp>

#include "base/bytes.hpp"

namespace cpabe::authority {

struct SerialBitmap {
  struct Piece {
    std::uint64_t first;
    Bytes bits;  // the highest bit of the first byte is for that serial
  };
  std::vector<Piece> pieces;  // ascending

  static SerialBitmap read(const nlohmann::ordered_json& list);
  nlohmann::ordered_json to_json() const;

  // It must not be below any serial that is in the set already.
  void append(std::uint64_t serial);

  // Visits runs of 64 serials, none of them empty, that start at a multiple of 64. The highest bit
  // is for that serial. A run comes once for each piece that reaches into it.
  template <class Visit>
  void for_each_run(Visit&& visit) const {
    for (const Piece& piece : pieces) {
      const unsigned shift = piece.first % 64;
      std::uint64_t start = piece.first - shift, carried = 0;
      for (ByteView rest = piece.bits; !rest.empty() || carried != 0; start += 64) {
        const std::size_t size = std::min<std::size_t>(rest.size(), 8);
        const std::uint64_t word =
            size == 0 ? 0 : load_big_endian(rest.first(size)) << (64 - 8 * size);
        if (const std::uint64_t bits = carried | word >> shift) visit(start, bits);
        carried = shift == 0 ? 0 : word << (64 - shift);
        rest = rest.subspan(size);
      }
    }
  }

  // These visit the serials of a run, and all serials, in ascending order.
  template <class Visit>
  static void for_each_in(std::uint64_t start, std::uint64_t bits, Visit&& visit) {
    while (bits != 0) {
      const auto offset = static_cast<unsigned>(std::countl_zero(bits));
      visit(start + offset);
      bits ^= std::uint64_t{1} << (63 - offset);
    }
  }
  template <class Visit>
  void for_each(Visit&& visit) const {
    for_each_run([&](std::uint64_t start, std::uint64_t bits) { for_each_in(start, bits, visit); });
  }
};

}  // namespace cpabe::authority
