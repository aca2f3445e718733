#include "base/base64.hpp"

#include <sodium/utils.h>

namespace cpabe {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void encode_group(std::uint32_t bits, char* out) {
  out[0] = base64_digits[bits >> 18];
  out[1] = base64_digits[bits >> 12 & 63];
  out[2] = base64_digits[bits >> 6 & 63];
  out[3] = base64_digits[bits & 63];
}

// Returns its 24 bits, with higher ones set if a character is no digit.
std::uint32_t decode_group(const char* digits, std::uint8_t* out) {
  static constexpr auto values = [] {
    std::array<std::uint32_t, 256> table{};
    table.fill(UINT32_MAX);
    for (std::uint32_t i = 0; i < 64; ++i) table[static_cast<std::uint8_t>(base64_digits[i])] = i;
    return table;
  }();
  const auto value = [&](std::size_t i) { return values[static_cast<std::uint8_t>(digits[i])]; };
  const std::uint32_t bits = value(0) << 18 | value(1) << 12 | value(2) << 6 | value(3);
  out[0] = static_cast<std::uint8_t>(bits >> 16);
  out[1] = static_cast<std::uint8_t>(bits >> 8);
  out[2] = static_cast<std::uint8_t>(bits);
  return bits;
}

}  // namespace

void append_base64(SecretBytes& text, ByteView bytes) {
  const std::size_t start = text.size();
  const std::size_t size = sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL);
  text.resize(start + size);
  sodium_bin2base64(reinterpret_cast<char*>(&text[start]), size, bytes.data(), bytes.size(),
                    sodium_base64_VARIANT_ORIGINAL);
  text.pop_back();  // the terminating NUL
}

std::string to_base64(ByteView bytes) {
  SecretBytes text;
  append_base64(text, bytes);
  return std::string(text_of(text));
}

std::optional<SecretBytes> from_base64(std::string_view text) {
  if (text.empty()) return SecretBytes();
  // libsodium 1.0.18 reads a byte above 127 as '/'.
  std::uint8_t all_bits = 0;
  for (const std::uint8_t c : bytes_of(text)) all_bits |= c;
  SecretBytes bytes(text.size() / 4 * 3 + 3);
  std::size_t size = 0;
  if (all_bits > 127 ||
      sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size,
                        nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

void append_base64_vartime(std::string& text, ByteView bytes) {
  const std::size_t start = text.size();
  text.resize(start + (bytes.size() + 2) / 3 * 4);
  char* out = text.data() + start;
  for (; bytes.size() >= 3; bytes = bytes.subspan(3), out += 4) {
    encode_group(static_cast<std::uint32_t>(bytes[0] << 16 | bytes[1] << 8 | bytes[2]), out);
  }
  if (bytes.empty()) return;
  encode_group(static_cast<std::uint32_t>(load_big_endian(bytes) << 8 * (3 - bytes.size())), out);
  std::fill(out + bytes.size() + 1, out + 4, '=');
}

std::string to_base64_vartime(ByteView bytes) {
  std::string text;
  append_base64_vartime(text, bytes);
  return text;
}

std::optional<Bytes> from_base64_vartime(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  Bytes bytes(text.size() / 4 * 3);
  if (text.empty()) return bytes;
  const std::size_t padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  std::array<char, 4> last = {'A', 'A', 'A', 'A'};
  text.copy(last.data(), 4 - padding, text.size() - 4);
  std::uint32_t all_bits = 0;
  std::uint8_t* out = bytes.data();
  for (; text.size() > 4; text.remove_prefix(4), out += 3)
    all_bits |= decode_group(text.data(), out);
  const std::uint32_t last_bits = decode_group(last.data(), out);
  // The bits that the padding leaves over must be zero.
  if ((all_bits | last_bits) >> 24 != 0 || last_bits % (1U << 8 * padding) != 0)
    return std::nullopt;
  bytes.resize(bytes.size() - padding);
  return bytes;
}

}  // namespace cpabe
