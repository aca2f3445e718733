#include "base/nfc.hpp"

#include <utf8proc.h>

#include <algorithm>

namespace cpabe {

std::optional<SecretBytes> to_nfc(ByteView text) {
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  SecretVector<utf8proc_int32_t> points(4 * text.size() + 1);  // NFD makes at most four of one
  auto count =
      utf8proc_decompose(text.data(), static_cast<utf8proc_ssize_t>(text.size()), points.data(),
                         static_cast<utf8proc_ssize_t>(points.size()), options);
  if (count < 0) return std::nullopt;

  // utf8proc 2.8 drops U+11A7 after a Hangul syllable. It combines with nothing, and neither does a
  // surrogate, which no text holds.
  constexpr utf8proc_int32_t vowel = 0x11a7, stand_in = 0xd800;
  std::replace(points.begin(), points.begin() + count, vowel, stand_in);
  count = utf8proc_normalize_utf32(points.data(), count, options);
  std::replace(points.begin(), points.begin() + count, stand_in, vowel);

  const auto size = utf8proc_reencode(points.data(), count, UTF8PROC_STABLE);
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(points.data());
  return SecretBytes(bytes, bytes + size);
}

}  // namespace cpabe
