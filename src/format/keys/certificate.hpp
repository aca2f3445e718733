// An authority's word that a verifying key is that of a named person with some attributes.
#pragma once

#include "format/keys/secret_key.hpp"
#include "format/keys/signature.hpp"

namespace cpabe::format {

// Anyone could have written one, until `is_from` says otherwise.
struct Certificate {
  Digest authority{};
  Holder holder = {};  // who always has a name
  VerifyingKey key{};
  Signature signature{};

  // `master` is unlocked.
  static Certificate issue(const SecretKey& master, Holder holder, const VerifyingKey& key);
  bool is_from(const Parameters& parameters) const;

  nlohmann::ordered_json to_json() const;
  static Certificate read(const nlohmann::ordered_json& object);
};

}  // namespace cpabe::format
