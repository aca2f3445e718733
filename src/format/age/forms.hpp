// Our keys and stanzas in the forms that age carries: recipients, identities and stanza bodies.
#pragma once

#include <variant>

#include "format/keys/public_key.hpp"
#include "format/stanza/stanza.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

// A policy, and a copy of a public key without its declarations.
struct AgeRecipient {
  PublicKey key;
  policy::Node policy;
};

// A policy, and where to read the public key at each encryption.
struct AgeFollower {
  std::string path;  // absolute
  Digest fingerprint{};
  policy::Node policy;
};

std::string write_age_recipient(const AgeRecipient& recipient);
std::string write_age_recipient(const AgeFollower& follower);
std::variant<AgeRecipient, AgeFollower> read_any_age_recipient(std::string_view text);

// An identity holds a key file, or the absolute path of one, or nothing.
SecretBytes write_age_identity(ByteView contents);
SecretBytes read_age_identity(std::string_view text);
bool holds_master_identity(io::Source& file);  // on any of the file's lines

// The stanza's line of JSON, as in a header of ours, and then its body.
Bytes write_age_stanza(const Stanza& stanza);
Stanza read_age_stanza(std::string_view version, ByteView bytes);

}  // namespace cpabe::format
