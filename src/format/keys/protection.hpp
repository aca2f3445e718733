// Protecting a secret with a passphrase, by Argon2id and XChaCha20-Poly1305.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "base/bytes.hpp"

namespace cpabe::format {

struct Passphrase {
  SecretBytes text;
  // A generated one has 125 random bits, so a costly hash would add nothing but time.
  bool generated = false;
  // Set if it holds a character that versions of Unicode disagree on: its form in version 15.0. It
  // can then open a key in either form, but cannot protect one.
  std::optional<SecretBytes> earlier_form = {};

  // In NFC, so that it is the same from every keyboard.
  static Passphrase typed(ByteView text);
  static Passphrase generate();
};

struct Protection {
  static constexpr std::size_t overhead = 16;

  std::size_t passes = 0, memory_kib = 0;
  std::array<std::uint8_t, 16> salt{};
  std::array<std::uint8_t, 24> nonce{};

  static Protection fresh_for(const Passphrase& passphrase);

  SecretBytes encrypt(const Passphrase& passphrase, ByteView secret, ByteView associated) const;
  // Nothing for a wrong passphrase.
  std::optional<SecretBytes> decrypt(const Passphrase& passphrase, ByteView encrypted,
                                     ByteView associated) const;

  nlohmann::ordered_json to_json() const;
  static Protection read(const nlohmann::ordered_json& object);  // caps the cost
};

}  // namespace cpabe::format
