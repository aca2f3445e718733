#include "authority/serial_bitmap.hpp"

#include "base/base64.hpp"
#include "base/contract.hpp"
#include "base/json.hpp"

namespace cpabe::authority {

SerialBitmap SerialBitmap::read(const Json& list) {
  SerialBitmap bitmap;
  std::uint64_t highest = 0;
  for (const Json& item : as_array(list, "serials")) {
    if (as_array(item, "serials").size() != 2) throw malformed("a bitmap of serials is not a pair");
    const std::uint64_t first = as_number(item[0], "serial");
    const auto bits = from_base64(as_text(item[1], "serials"));
    if (!bits || bits->empty() || bits->back() == 0) {
      throw malformed("a bitmap of serials is not valid");
    }
    const std::uint64_t last =
        first + (8 * bits->size() - 1 - static_cast<std::size_t>(std::countr_zero(bits->back())));
    if (first <= highest || last < first) throw malformed("its serials are not in order");
    highest = last;
    bitmap.pieces.push_back({first, Bytes(bits->begin(), bits->end())});
  }
  return bitmap;
}

Json SerialBitmap::to_json() const {
  Json list = Json::array();
  for (const Piece& piece : pieces) {
    list.push_back(Json::array({std::to_string(piece.first), to_base64(piece.bits)}));
  }
  return list;
}

void SerialBitmap::append(std::uint64_t serial) {
  CPABE_EXPECT(pieces.empty() || serial >= pieces.back().first);
  constexpr std::size_t longest_gap = 24;  // in bytes; a new piece costs about as much
  if (pieces.empty() ||
      (serial - pieces.back().first) / 8 > pieces.back().bits.size() + longest_gap) {
    pieces.push_back({serial, {}});
  }
  Piece& piece = pieces.back();
  const auto bit = static_cast<std::size_t>(serial - piece.first);
  piece.bits.resize(bit / 8 + 1);
  piece.bits.back() |= 0x80 >> bit % 8;
}

}  // namespace cpabe::authority
