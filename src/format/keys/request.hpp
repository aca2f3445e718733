// A request: the public half of a person's X25519 key pair, to which an authority seals their keys.
// It is no secret, but it must reach the authority unchanged.
#pragma once

#include "base/bytes.hpp"

namespace cpabe::format {

struct Request {
  std::array<std::uint8_t, 32> public_key{};

  // As people send it: in either letter case, and perhaps broken over lines by a mail program.
  // Throws for a mistyped one, and for a point that no key can be sealed to.
  static Request parse(std::string_view text);
  // The one request in a text such as an e-mail. Throws if there is none, or if there are several.
  static Request find_in(std::string_view text);
  static bool is_in(std::string_view text);  // by its first characters alone
  // Exactly what `text` gave, as our own files hold it. It does no arithmetic on the curve, so it
  // is cheap enough for each line of a ledger. Faults are reported as damage.
  static Request read(std::string_view text);

  std::string text() const;  // one line, with a checksum
  // For two people to compare by voice: five groups of five digits, which is 83 bits.
  std::string check_code() const;

  friend auto operator<=>(const Request&, const Request&) = default;
};

}  // namespace cpabe::format
