// A key of any kind, ready for use.
#pragma once

#include "api/arguments.hpp"
#include "core/keys/keyring.hpp"
#include "core/records/watched_public_key.hpp"
#include "core/signing/sender.hpp"
#include "format/file_kind.hpp"

// Of its three keys, it has the one that `kind` says.
struct cpabe_key {
  cpabe::format::FileKind kind;
  std::string name;             // how messages call it
  cpabe::SecretBytes contents;  // of its file
  std::shared_ptr<cpabe::ops::WatchedPublicKey> public_key = {};
  std::optional<cpabe::format::SecretKey> secret_key = {};  // unlocked
  cpabe::ops::Sender signing_key = {};
};

namespace cpabe::api {

// The keys that a function is given, by their use.
struct GivenKeys {
  // Throws for a key of any other kind. `wanted` completes "is a public key, not ...".
  GivenKeys(const cpabe_key* const* keys, std::size_t count,
            std::initializer_list<format::FileKind> kinds, const std::string& wanted);

  // Of the secret keys. Throws if there is none.
  ops::Keyring keyring() const;

  ops::WatchedPublicKeys public_keys;
  std::vector<const cpabe_key*> secret_keys;
  std::vector<ops::Sender> signing_keys;
};

// For an operation that asks how to unlock a key, which a cpabe_key never needs.
void already_unlocked(format::SecretKey& key, const std::string& name);

}  // namespace cpabe::api
