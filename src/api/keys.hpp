// A key of any kind, ready for use.
#pragma once

#include "api/arguments.hpp"
#include "core/records/live_keys.hpp"
#include "core/records/live_recipients.hpp"
#include "core/records/live_signers.hpp"
#include "core/signing/sender.hpp"
#include "format/file_kind.hpp"

namespace cpabe::api {

// A function that has no handle of its own finds its tables here, if it is given this key alone.
struct KeptWithKey {
  std::mutex mutex;
  std::shared_ptr<ops::LiveKeys> keyring;
  std::shared_ptr<ops::LiveRecipients> recipients;
};

// The file that a user's key came from, in which its renewal may appear.
struct KeyFile {
  std::string path;
  std::optional<os::Status> status;  // before it was read
  ops::AskPassphrase ask;
};

}  // namespace cpabe::api

// Of its three keys, it has the one that `kind` says.
struct cpabe_key {
  cpabe::format::FileKind kind;
  std::string name;             // how messages call it
  cpabe::SecretBytes contents;  // of its file
  std::shared_ptr<cpabe::ops::WatchedPublicKey> public_key = {};
  std::optional<cpabe::format::SecretKey> secret_key = {};  // unlocked
  cpabe::ops::Sender signing_key = {};
  std::string fingerprint = {};
  std::optional<cpabe::api::KeyFile> file = {};
  std::shared_ptr<cpabe::api::KeptWithKey> kept = std::make_shared<cpabe::api::KeptWithKey>();
};

namespace cpabe::api {

using Origin = ops::WatchedPublicKey::Origin;

cpabe_key read_any_key(io::Source& file, const Origin& origin, const GivenOptions& given);
// All of a C function that makes a key.
cpabe_status make_key(const cpabe_options* options, cpabe_key** key, cpabe_error** error,
                      const std::function<cpabe_key(const GivenOptions&)>& read);

// The keys that a function is given, by their use.
struct GivenKeys {
  // Throws for a key of any other kind. `wanted` completes "is a public key, not ...".
  GivenKeys(const cpabe_key* const* keys, std::size_t count,
            std::initializer_list<format::FileKind> kinds, const std::string& wanted);
  static GivenKeys public_and_secret(const cpabe_key* const* keys, std::size_t count);

  // Of the secret keys. Throws if there is none.
  ops::Keyring keyring() const;
  void require_secret_key() const;
  // These keep their tables for the next call, if there is one key of that kind.
  std::shared_ptr<ops::LiveKeys> shared_keyring() const;
  std::shared_ptr<ops::LiveRecipients> shared_recipients(const Context& context) const;
  // By the options, with the public keys as those to trust. Null if none is demanded.
  std::unique_ptr<ops::LiveSigners> demanded_signers(const Context& context,
                                                     const GivenOptions& given) const;

  ops::WatchedPublicKeys public_keys;
  std::vector<const cpabe_key*> secret_keys;
  std::vector<ops::Sender> signing_keys;

 private:
  const cpabe_key* last_public_key_ = nullptr;
};

// For an operation that asks how to unlock a key, which a cpabe_key never needs.
void already_unlocked(format::SecretKey& key, const std::string& name);

}  // namespace cpabe::api
