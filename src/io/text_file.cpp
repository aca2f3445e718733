#include "io/text_file.hpp"

#include "base/text.hpp"

namespace cpabe::io {
namespace {

constexpr std::uint8_t never_in_utf8 = 0xff;

void append_code_point(SecretBytes& text, char32_t c) {
  if (c < 0x80) return text.push_back(static_cast<std::uint8_t>(c));
  if (c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff)) return text.push_back(never_in_utf8);
  append(text, bytes_of(to_utf8(c)));
}

struct WideEncoding {
  std::size_t unit_size;
  bool big_endian;

  char32_t unit_at(ByteView bytes, std::size_t at) const {
    char32_t unit = 0;
    for (std::size_t i = 0; i < unit_size; ++i) {
      unit = unit << 8 | bytes[at + (big_endian ? i : unit_size - 1 - i)];
    }
    return unit;
  }

  // By its BOM or, without one, by a first character that has a zero byte.
  bool fits(ByteView bytes) const {
    if (bytes.size() < unit_size) return false;
    const char32_t first = unit_at(bytes, 0);
    return first == 0xfeff || (first > 0 && first < 0x100);
  }

  SecretBytes decode(ByteView bytes) const {
    SecretBytes text;
    for (std::size_t at = 0; at + unit_size <= bytes.size(); at += unit_size) {
      char32_t c = unit_at(bytes, at);
      const bool pair = unit_size == 2 && c >> 10 == 0xd800 >> 10 && at + 4 <= bytes.size() &&
                        unit_at(bytes, at + 2) >> 10 == 0xdc00 >> 10;
      if (pair) {
        at += 2;
        c = 0x10000 + ((c & 0x3ff) << 10 | (unit_at(bytes, at) & 0x3ff));
      }
      append_code_point(text, c);
    }
    if (bytes.size() % unit_size != 0) text.push_back(never_in_utf8);
    return text;
  }
};

bool has_utf8_sequence(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (first_code_point(text).size > 1) return true;
  }
  return false;
}

}  // namespace

SecretBytes read_up_to(Source& source, std::size_t limit) {
  SecretBytes bytes;
  for (std::size_t step = 1 << 13; bytes.size() <= limit; step *= 2) {
    const std::size_t had = bytes.size(), wanted = std::min(step, limit + 1 - had);
    bytes.resize(had + wanted);
    bytes.resize(had + source.read(MutableBytes(bytes).subspan(had)));
    if (bytes.size() < had + wanted) break;
  }
  return bytes;
}

SecretBytes decode_text(ByteView bytes) {
  SecretBytes wide;
  for (const WideEncoding encoding : {WideEncoding{4, false}, WideEncoding{4, true},
                                      WideEncoding{2, false}, WideEncoding{2, true}}) {
    if (!encoding.fits(bytes)) continue;
    wide = encoding.decode(bytes);
    bytes = wide;
    break;
  }
  // A file that has been through two tools may have two.
  while (text_of(bytes).starts_with("\xef\xbb\xbf")) bytes = bytes.subspan(3);
  return {bytes.begin(), bytes.end()};
}

SecretBytes decode_text_or_windows_1252(ByteView bytes) {
  // Bytes 0x80 to 0x9f, from the Unicode Consortium's CP1252.TXT. The others equal their code
  // point.
  constexpr std::u32string_view upper_controls =
      U"\u20ac\x81\u201a\u0192\u201e\u2026\u2020\u2021\u02c6\u2030\u0160\u2039\u0152\x8d\u017d\x8f"
      U"\x90\u2018\u2019\u201c\u201d\u2022\u2013\u2014\u02dc\u2122\u0161\u203a\u0153\x9d\u017e"
      U"\u0178";
  SecretBytes text = decode_text(bytes);
  // A file that is partly UTF-8 would be misread either way.
  if (text.size() != bytes.size() || is_utf8(text_of(text)) || has_utf8_sequence(text_of(text))) {
    return text;
  }
  text.clear();
  for (const std::uint8_t byte : bytes) {
    append_code_point(text, byte >= 0x80 && byte < 0xa0 ? upper_controls[byte - 0x80] : byte);
  }
  return text;
}

}  // namespace cpabe::io
