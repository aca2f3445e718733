// The file of a master key or of a user's key.
#pragma once

#include "format/keys/parameters.hpp"
#include "format/keys/protection.hpp"

namespace cpabe::format {

inline constexpr std::size_t max_person_bytes = 200;

// Whose key it is.
struct Holder {
  std::optional<std::string> name;
  policy::Credentials credentials;
  policy::Day issued = 0;
  std::string person = {};  // the id that a joint key is bound to

  std::optional<policy::Day> expires() const {
    return credentials.expires == policy::last_day ? std::nullopt
                                                   : std::optional(credentials.expires);
  }

  std::size_t version() const { return person.empty() && credentials.lacks.empty() ? 1 : 2; }

  // As the fields "serial", "name", "attributes", "issued" and "expires", and then "person" and
  // "lacks" if it has them.
  void add_to(nlohmann::ordered_json& object) const;
  static Holder read(Fields& fields);
};

// As it is stored: trimmed, case-folded and in NFC, whatever the authority's setting.
std::string read_person_id(std::string_view written);
// Throws unless a key names a person exactly if the scheme is joint.
void require_person_if_joint(const abe::Scheme& scheme, bool has_person);

struct SecretKey {
  Parameters parameters;
  std::optional<Holder> holder;  // none in a master key
  bool delegated = false;
  // The key's elements; in a master key, then the Ed25519 seed. Encrypted if there is protection.
  SecretBytes secret = {};
  std::optional<Protection> protection = {};
  std::string extension = {};  // the JSON under "ext", which is kept as it is

  std::size_t version() const { return holder ? holder->version() : parameters.version(); }

  void protect(const Passphrase& passphrase);
  bool unlock(const Passphrase& passphrase);  // false for a wrong one

  std::vector<std::string> labels() const;  // of its parts; a master key has none
  // These need the key to be unlocked.
  abe::Material material() const;
  Secret signing_seed() const;
};

// Throws past the limit on size.
SecretBytes write_secret_key(const SecretKey& key);

// From UTF-8. Throws unless the checksum holds.
SecretKey read_secret_key(std::string_view text);

}  // namespace cpabe::format
