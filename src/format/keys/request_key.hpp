// The file that holds the secret half of a request. It opens the keys that are sealed to it.
#pragma once

#include "format/keys/protection.hpp"
#include "format/keys/request.hpp"

namespace cpabe::format {

struct RequestKey {
  Request request;
  SecretBytes secret;  // the X25519 scalar; encrypted if there is protection
  std::optional<Protection> protection = {};

  static RequestKey generate();

  void protect(const Passphrase& passphrase);
  bool unlock(const Passphrase& passphrase);  // false for a wrong one
};

SecretBytes write_request_key(const RequestKey& key);

// From UTF-8. Throws unless the checksum holds.
RequestKey read_request_key(std::string_view text);

}  // namespace cpabe::format
