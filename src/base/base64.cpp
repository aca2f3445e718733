#include "base/base64.hpp"

#include <sodium/utils.h>

namespace cpabe {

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

}  // namespace cpabe
