#include "io/text_file.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "platform/services.hpp"

namespace cpabe::io {
namespace {

using namespace std::string_view_literals;

struct Encoding {
  std::string_view name, mark = {};
  std::size_t unit_size = 1;  // in bytes
};

// UTF-32LE comes first, because its mark begins with that of UTF-16LE.
constexpr std::array marked_encodings = {
    Encoding{"UTF-32LE", "\xff\xfe\0\0"sv, 4}, Encoding{"UTF-32BE", "\0\0\xfe\xff"sv, 4},
    Encoding{"UTF-16LE", "\xff\xfe", 2}, Encoding{"UTF-16BE", "\xfe\xff", 2},
    Encoding{"UTF-8", "\xef\xbb\xbf"}};
constexpr Encoding utf8 = marked_encodings.back();

Encoding encoding_of(ByteView bytes, const std::optional<std::string>& named) {
  // To iconv, an empty name is the locale's encoding, and "//IGNORE" drops what it cannot read.
  if (named && (named->empty() || named->find('/') != std::string::npos)) {
    throw Error(Reason::unknown_encoding, in_quotes(*named) + " is not the name of an encoding");
  }
  for (const Encoding& encoding : marked_encodings) {
    if (text_of(bytes).starts_with(encoding.mark)) return encoding;
  }
  return named ? Encoding{*named} : utf8;
}

ByteView view_of(const std::string& bytes) { return bytes_of(bytes); }
ByteView view_of(const SecretBytes& bytes) { return bytes; }

// What is not valid in the encoding comes out as invalid UTF-8.
template <class Text>
Text converted(Text bytes, const Encoding& from, std::size_t limit) {
  if (from.name != utf8.name) {
    Text text;
    text.reserve(std::min(limit, 3 * bytes.size() / from.unit_size));
    const auto take = [&](ByteView piece) {
      if (piece.size() > limit - text.size()) {
        throw Error(Reason::invalid, "is larger than " + size_in_words(limit) + " as UTF-8",
                    "leave out the parts that are not needed");
      }
      text.insert(text.end(), piece.begin(), piece.end());
    };
    if (!os::convert_to_utf8(std::string(from.name), from.unit_size, view_of(bytes), take)) {
      throw Error(Reason::unknown_encoding,
                  "this system cannot convert from the encoding " + in_quotes(from.name));
    }
    bytes = std::move(text);
  }
  // A file that has been through two tools may have two marks.
  std::size_t marks = 0;
  while (text_of(view_of(bytes)).substr(marks).starts_with(utf8.mark)) marks += utf8.mark.size();
  bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(marks));
  return bytes;
}

// No text holds a zero byte, but UTF-16 without its mark is full of them and passes for UTF-8.
void require_text(std::string_view text, const Encoding& from, bool is_marked) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != 0 && static_cast<unsigned char>(text[at]) < 0x80) continue;
    const CodePoint c = first_code_point(text.substr(at));
    if (c.value == 0 || c.value == CodePoint::invalid) {
      const std::string cause =
          "line " + std::to_string(std::ranges::count(text.substr(0, at), '\n') + 1) +
          (c.value == 0 ? " holds a zero byte, so it is not text in " : " is not valid ") +
          printable(from.name);
      if (!is_marked) throw Error(Reason::encoding_needed, cause);
      throw Error(Reason::invalid, cause + ", which its byte order mark names",
                  "mend that line, or save the file again");
    }
    at += c.size - 1;
  }
}

template <class Text>
Text decoded(Text bytes, const std::optional<std::string>& named, std::size_t limit) {
  const Encoding from = encoding_of(view_of(bytes), named);
  const bool is_marked = !from.mark.empty() && text_of(view_of(bytes)).starts_with(from.mark);
  Text text = converted(std::move(bytes), from, limit);
  require_text(text_of(view_of(text)), from, is_marked);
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
  // Clearing a large buffer would be most of the cost of a small file.
  Bytes piece(expected != 0 && expected < 1024 ? 1024 : std::size_t{1} << 16);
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
  return converted(SecretBytes(bytes.begin(), bytes.end()), encoding_of(bytes, {}), SIZE_MAX);
}

std::string decode_document(std::string bytes, const std::optional<std::string>& encoding,
                            std::size_t limit) {
  return decoded(std::move(bytes), encoding, limit);
}

SecretBytes decode_document(SecretBytes bytes, const std::optional<std::string>& encoding,
                            std::size_t limit) {
  return decoded(std::move(bytes), encoding, limit);
}

}  // namespace cpabe::io
