#include "base/bech32.hpp"

#include "base/choice.hpp"
#include "base/text.hpp"

namespace cpabe {
namespace {

constexpr std::string_view lower_alphabet = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
constexpr std::string_view upper_alphabet = "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L";
constexpr std::size_t checksum_size = 6;

std::string_view alphabet_for(std::string_view prefix) {
  return prefix == ascii_lower(prefix) ? lower_alphabet : upper_alphabet;
}

std::uint32_t remainder_of(std::string_view prefix, ByteView digits) {
  constexpr std::array<std::uint32_t, 5> generator = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa,
                                                      0x3d4233dd, 0x2a1462b3};
  std::uint32_t state = 1;
  const auto absorb = [&](std::uint32_t digit) {
    const std::uint32_t top = state >> 25;
    state = (state & 0x1ffffff) << 5 ^ digit;
    for (std::size_t i = 0; i < generator.size(); ++i) {
      state ^= generator[i] & Choice::from_bit(top >> i & 1).mask<std::uint32_t>();
    }
  };
  const std::string letters = ascii_lower(prefix);
  for (const std::uint8_t letter : bytes_of(letters)) absorb(letter >> 5);
  absorb(0);
  for (const std::uint8_t letter : bytes_of(letters)) absorb(letter & 31);
  for (const std::uint8_t digit : digits) absorb(digit);
  return state;
}

// What is left over is padded with zeros, to one more piece.
SecretBytes regroup(ByteView pieces, unsigned from, unsigned to) {
  SecretBytes result;
  unsigned held = 0, count = 0;
  for (const std::uint8_t piece : pieces) {
    held = held << from | piece;
    for (count += from; count >= to; count -= to) {
      result.push_back(held >> (count - to) & ((1U << to) - 1));
    }
  }
  if (count != 0) result.push_back(held << (to - count) & ((1U << to) - 1));
  return result;
}

}  // namespace

SecretBytes to_bech32(std::string_view prefix, ByteView data) {
  SecretBytes digits = regroup(data, 8, 5);
  digits.resize(digits.size() + checksum_size);
  const std::uint32_t checksum = remainder_of(prefix, digits) ^ 1;
  for (std::size_t i = 0; i < checksum_size; ++i) {
    digits[digits.size() - 1 - i] = checksum >> 5 * i & 31;
  }
  const std::string_view alphabet = alphabet_for(prefix);
  SecretBytes text(prefix.begin(), prefix.end());
  text.push_back('1');
  for (const std::uint8_t digit : digits) {
    std::uint8_t letter = 0;
    for (std::size_t i = 0; i < alphabet.size(); ++i) {
      letter |= Choice::is_zero(digit ^ i).mask<std::uint8_t>() & alphabet[i];
    }
    text.push_back(letter);
  }
  return text;
}

std::optional<SecretBytes> from_bech32(std::string_view prefix, std::string_view text) {
  const std::size_t start = prefix.size() + 1;
  if (text.size() < start + checksum_size ||
      ascii_lower(text.substr(0, start)) != ascii_lower(prefix) + "1") {
    return std::nullopt;
  }
  const std::string_view alphabet = alphabet_for(text.substr(0, start));
  Choice valid = Choice::yes();
  SecretBytes digits;
  for (const char letter : text.substr(start)) {
    Choice found = Choice::no();
    std::uint8_t digit = 0;
    for (std::size_t i = 0; i < alphabet.size(); ++i) {
      const Choice same = Choice::is_zero(static_cast<std::uint8_t>(letter ^ alphabet[i]));
      digit |= same.mask<std::uint8_t>() & i;
      found = found | same;
    }
    valid &= found;
    digits.push_back(digit);
  }
  valid &= Choice::is_zero(remainder_of(prefix, digits) ^ 1);
  digits.resize(digits.size() - checksum_size);

  SecretBytes data = regroup(digits, 5, 8);
  const std::size_t padding = 5 * digits.size() % 8;
  if (padding != 0) {
    valid &= Choice::is_zero(data.back());
    data.pop_back();
  }
  if (padding >= 5 || !valid.reveal()) return std::nullopt;
  return data;
}

}  // namespace cpabe
