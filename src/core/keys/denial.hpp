// Why keys do not open a file. This only informs people: the mathematics decides.
#pragma once

#include "base/error.hpp"
#include "format/stanza/stanza.hpp"

namespace cpabe::ops {

// Why this key is not let in, ready to print; nothing if it is.
std::optional<std::string> reason_to_deny(const policy::Access& access,
                                          const policy::Credentials& credentials);

struct TriedKey {
  std::string name;  // empty if it is the only one
  Digest authority;
  const format::Holder* holder;  // null for a master key
};

// The same for a stanza that needs a key of each of several authorities.
std::optional<std::string> reason_to_deny_together(const format::Stanza& stanza,
                                                   std::span<const TriedKey> keys);

// None of the keys opens any of the stanzas.
Error explain_denial(std::span<const format::Stanza> stanzas, std::span<const TriedKey> keys);

}  // namespace cpabe::ops
