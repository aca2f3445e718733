// Keys from files or pipes, in whatever encoding they were saved. Errors name the file.
#pragma once

#include "envelope/file_kind.hpp"
#include "envelope/public_key.hpp"
#include "envelope/secret_key.hpp"
#include "io/stream.hpp"

namespace cpabe::envelope {

struct Document {
  FileKind kind;
  SecretBytes text;  // UTF-8; empty for a ciphertext, which may be huge
};

Document read_document(io::Lookahead& source);

PublicKey load_public_key(const std::string& path);
SecretKey load_secret_key(const std::string& path);  // a user's key or a master key
SecretKey load_master_key(const std::string& path);

}  // namespace cpabe::envelope
