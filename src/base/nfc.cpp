#include "base/nfc.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "base/text.hpp"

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

bool normalises_otherwise_than_in_unicode_15(char32_t c) {
  // From UnicodeData.txt of Unicode 16.0 and 17.0, widened to the blocks of new scripts.
  // tests/unit/passphrase_test.cpp derives the characters from the library, and compares.
  constexpr std::array<std::pair<char32_t, char32_t>, 11> ranges = {{
      {0x0897, 0x0897},    // Arabic
      {0x1acf, 0x1add},    // combining marks
      {0x1ae0, 0x1aeb},    // combining marks
      {0x105c0, 0x105ff},  // Todhri
      {0x10d69, 0x10d6d},  // Garay
      {0x10efa, 0x10efb},  // Arabic
      {0x11380, 0x113ff},  // Tulu-Tigalari
      {0x16100, 0x1613f},  // Gurung Khema
      {0x16d40, 0x16d7f},  // Kirat Rai
      {0x1e5ee, 0x1e5ef},  // Ol Onal
      {0x1e6c0, 0x1e6ff},  // Tai Yo
  }};
  return std::any_of(ranges.begin(), ranges.end(),
                     [c](const auto& range) { return range.first <= c && c <= range.second; });
}

// Nothing combines with such a character, or moves past it.
SecretBytes to_nfc_of_unicode_15(ByteView text) {
  SecretBytes normal;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const CodePoint c = first_code_point(text_of(text).substr(at));
    if (normalises_otherwise_than_in_unicode_15(c.value)) {
      append(normal, to_nfc(text.subspan(start, at - start)).value());
      append(normal, text.subspan(at, c.size));
      start = at + c.size;
    }
    at += c.size;
  }
  append(normal, to_nfc(text.subspan(start)).value());
  return normal;
}

bool has_lasting_nfc(ByteView text) {
  for (std::string_view rest = text_of(text); !rest.empty();) {
    const CodePoint c = first_code_point(rest);
    if (normalises_otherwise_than_in_unicode_15(c.value) ||
        utf8proc_category(static_cast<utf8proc_int32_t>(c.value)) == UTF8PROC_CATEGORY_CN) {
      return false;
    }
    rest.remove_prefix(c.size);
  }
  return true;
}

}  // namespace cpabe
