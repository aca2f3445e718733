#include "io/text_file.hpp"

#include "base/text.hpp"
#include "platform/services.hpp"

namespace cpabe::io {
namespace {

struct Encoding {
  const char* name;
  std::size_t unit_size = 1;  // in bytes
  bool big_endian = false;
};

// Recognised by its byte order mark or, without one, by a first character below U+0100.
std::optional<Encoding> wide_encoding_of(ByteView bytes) {
  for (const Encoding encoding : {Encoding{"UTF-32LE", 4}, Encoding{"UTF-32BE", 4, true},
                                  Encoding{"UTF-16LE", 2}, Encoding{"UTF-16BE", 2, true}}) {
    if (bytes.size() < encoding.unit_size) continue;
    std::array<std::uint8_t, 4> storage{};
    const MutableBytes unit = MutableBytes(storage).first(encoding.unit_size);
    std::copy_n(bytes.begin(), unit.size(), unit.begin());
    if (!encoding.big_endian) std::reverse(unit.begin(), unit.end());
    const std::uint64_t first = load_big_endian(unit);
    if (first == 0xfeff || (first > 0 && first < 0x100)) return encoding;
  }
  return std::nullopt;
}

void convert(const Encoding& from, ByteView bytes, const std::function<void(ByteView)>& take) {
  if (os::convert_to_utf8(from.name, from.unit_size, bytes, take)) return;
  throw Error(Reason::unknown_encoding,
              "this system cannot convert from the encoding " + in_quotes(from.name));
}

// A file that has been through two tools may have two marks.
std::size_t size_of_byte_order_marks(std::string_view text) {
  std::size_t size = 0;
  while (text.substr(size).starts_with("\xef\xbb\xbf")) size += 3;
  return size;
}

// The position of the first character that `wanted` accepts and that is not ASCII, or npos.
template <class Wanted>
std::size_t find_beyond_ascii(std::string_view text, Wanted wanted) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (static_cast<unsigned char>(text[at]) < 0x80) continue;
    const CodePoint c = first_code_point(text.substr(at));
    if (wanted(c)) return at;
    at += c.size - 1;
  }
  return text.npos;
}

std::string line_at(std::string_view text, std::size_t position) {
  return "line " + std::to_string(std::ranges::count(text.substr(0, position), '\n') + 1);
}

// The cell or quoted value around the position.
std::string_view value_at(std::string_view text, std::size_t position) {
  constexpr std::string_view borders = ",;\t\r\n\"=";
  const std::size_t start = text.find_last_of(borders, position) + 1;
  return trimmed(text.substr(start, text.find_first_of(borders, position) - start));
}

std::string converted(std::string_view bytes, const Encoding& encoding, std::size_t limit) {
  std::string text;
  text.reserve(std::min(limit, 3 * bytes.size() / encoding.unit_size));
  convert(encoding, bytes_of(bytes), [&](ByteView piece) {
    if (piece.size() > limit - text.size()) {
      throw Error(Reason::invalid, "is larger than " + size_in_words(limit) + " as UTF-8",
                  "leave out the parts that are not needed");
    }
    text += text_of(piece);
  });
  return text;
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

std::optional<std::string> read_all(Source& source, std::size_t limit) {
  const std::uint64_t expected = source.remaining().value_or(0);
  if (expected > limit) return std::nullopt;
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(expected));
  Bytes piece(std::size_t{1} << 16);
  while (const std::size_t count = source.read_some(piece)) {
    if (count > limit - bytes.size()) return std::nullopt;
    if (bytes.size() + count > bytes.capacity()) {
      // Growing needs the old and the new buffer at once, so the last step starts from a small one.
      const std::size_t doubled = 2 * (bytes.size() + count);
      bytes.reserve(doubled > limit / 8 ? limit : doubled);
    }
    bytes += text_of(ByteView(piece).first(count));
  }
  return bytes;
}

SecretBytes decode_text(ByteView bytes) {
  SecretBytes text;
  if (const auto encoding = wide_encoding_of(bytes)) {
    convert(*encoding, bytes, [&](ByteView piece) { append(text, piece); });
    bytes = text;
  }
  bytes = bytes.subspan(size_of_byte_order_marks(text_of(bytes)));
  return {bytes.begin(), bytes.end()};
}

DecodedText decode_document(std::string bytes, const std::optional<std::string>& encoding,
                            std::size_t limit) {
  const auto is_invalid = [](CodePoint c) { return c.value == CodePoint::invalid; };
  const auto is_valid = [](CodePoint c) { return c.value != CodePoint::invalid; };
  // To iconv, an empty name is the locale's encoding, and "//IGNORE" drops what it cannot read.
  if (encoding && (encoding->empty() || encoding->find('/') != std::string::npos)) {
    throw Error(Reason::unknown_encoding, in_quotes(*encoding) + " is not the name of an encoding");
  }
  const std::optional<Encoding> known =
      encoding ? Encoding{encoding->c_str()} : wide_encoding_of(bytes_of(bytes));
  DecodedText result{known ? converted(bytes, *known, limit) : std::move(bytes), {}};
  std::string& text = result.text;

  if (const std::size_t fault = find_beyond_ascii(text, is_invalid); fault != text.npos) {
    const std::string line = line_at(text, fault);
    if (encoding)
      throw Error(Reason::encoding_needed, line + " is not valid " + printable(*encoding));
    // A file that is partly UTF-8 would be misread as Windows-1252.
    if (known || find_beyond_ascii(text, is_valid) != text.npos) {
      result.warning =
          Error(Reason::encoding_needed, line + " is not valid " + (known ? known->name : "UTF-8"));
    } else {
      text = converted(text, {"WINDOWS-1252"}, limit);
      result.warning =
          Error(Reason::encoding_needed, "is not UTF-8, so it was read as Windows-1252, in which " +
                                             line + " has " + in_quotes(value_at(text, fault)));
    }
  }
  text.erase(0, size_of_byte_order_marks(text));
  return result;
}

}  // namespace cpabe::io
