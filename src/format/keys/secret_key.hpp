// The file of a master key or of a user's key.
#pragma once

#include "format/keys/parameters.hpp"
#include "format/keys/protection.hpp"

namespace cpabe::format {

// Whose key it is.
struct Holder {
  std::optional<std::string> name;
  policy::Credentials credentials;
  policy::Day issued = 0;

  std::optional<policy::Day> expires() const {
    return credentials.expires == policy::last_day ? std::nullopt
                                                   : std::optional(credentials.expires);
  }

  // As the fields "serial", "name", "attributes", "issued" and "expires".
  void add_to(nlohmann::ordered_json& object) const;
  static Holder read(Fields& fields);
};

struct SecretKey {
  Parameters parameters;
  std::optional<Holder> holder;  // none in a master key
  bool delegated = false;
  // The key's elements; in a master key, then the Ed25519 seed. Encrypted if there is protection.
  SecretBytes secret = {};
  std::optional<Protection> protection = {};
  std::string extension = {};  // the JSON under "ext", which is kept as it is

  void protect(const Passphrase& passphrase);
  bool unlock(const Passphrase& passphrase);  // false for a wrong one

  // These need the key to be unlocked.
  std::vector<std::string> labels() const;  // of its parts; a master key has none
  abe::Material material() const;
  Secret signing_seed() const;
};

// Throws past the limit on size.
SecretBytes write_secret_key(const SecretKey& key);

// From UTF-8. Throws unless the checksum holds.
SecretKey read_secret_key(std::string_view text);

}  // namespace cpabe::format
