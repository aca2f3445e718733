// The header of a file that age encrypts (C2SP, age.md), and the limits that age puts on it.
#pragma once

#include "format/stanza/stanza.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::string_view age_stanza_type = "cpabe";
// The argument after the type is the stanza's version.
inline bool is_known_age_version(std::string_view word) { return word == "1" || word == "2"; }

// From version 1.3.2, age refuses to read a larger header, although it will write one.
inline constexpr std::size_t max_age_header_bytes = std::size_t{2} << 20, max_age_stanzas = 1'024;

// The size of an age header with these stanzas and no others.
std::size_t age_header_size(std::span<const Stanza> stanzas);

// Nothing here is verified, because only the file key can check the header's MAC.
struct AgeHeader {
  bool armored = false;
  std::size_t size = 0;  // in bytes, without armor
  std::vector<Stanza> stanzas;
  std::vector<std::string> other_types;  // of each stanza that is not ours, such as "X25519"
};

// Nothing if the file does not begin as an encrypted age file does. Throws if it is damaged.
std::optional<AgeHeader> peek_age_header(io::Lookahead& file);

}  // namespace cpabe::format
