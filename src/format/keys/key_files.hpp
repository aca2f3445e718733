// Keys from streams, in whatever encoding they were saved.
#pragma once

#include <variant>

#include "format/file_kind.hpp"
#include "format/keys/public_key.hpp"
#include "format/keys/request_key.hpp"
#include "format/keys/secret_key.hpp"
#include "format/keys/share.hpp"
#include "format/keys/signing_key.hpp"
#include "format/legacy/keys.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

struct Document {
  FileKind kind;
  SecretBytes text;  // UTF-8; empty for a ciphertext, which may be huge
};

Document read_document(io::Lookahead& source);

// All the bytes of a key of the old toolkit. The view lasts until the source is next used.
ByteView peek_old_key(io::Lookahead& source);

PublicKey read_public_key(io::Source& file);
void require_new_or_old_public_key(io::Source& file);
// A user's key or a master key.
SecretKey read_secret_key(io::Source& file);
// The same, or such a key of the old toolkit.
std::variant<SecretKey, legacy::Key> read_new_or_old_key(io::Source& file);
SecretKey read_master_key(io::Source& file);
RequestKey read_request_key(io::Source& file);
Share read_share(io::Source& file);
SigningKey read_signing_key(io::Source& file);

}  // namespace cpabe::format
