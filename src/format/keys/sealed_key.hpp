// A user's key, encrypted to a request and signed by its authority. It may travel in the open.
//
// A key is "sealed" only in this sense. One that has a passphrase is "protected", and is "locked"
// until the passphrase is given.
#pragma once

#include "format/keys/request_key.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::format {

struct SealedKey {
  Parameters parameters;
  Request request;
  // These are in the clear, so that its authority can tell which key it has written.
  std::uint64_t serial;
  policy::Day expires;
  Bytes box;

  // `request_key` is unlocked, and is that of `request`. Throws unless the box opens, and holds a
  // user's key that matches the clear fields. The key's elements are not checked.
  SecretKey open(const RequestKey& request_key) const;
};

// The text of the file. Any thread may call it. Throws past the limit on size.
std::string write_sealed_key(const SecretKey& key, const Request& request,
                             const Secret& signing_seed);

// From UTF-8. Throws unless the signature holds.
SealedKey read_sealed_key(std::string_view text);

}  // namespace cpabe::format
