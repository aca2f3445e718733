// Asking for the passphrase of a key.
#pragma once

#include <functional>

#include "base/error.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::ops {

// Unlocks a key that has a passphrase, or throws. `name` is how messages call it.
using Unlock = std::function<void(format::SecretKey& key, const std::string& name)>;
// Gives the passphrase of an existing file, which messages call `name`.
using AskPassphrase = std::function<format::Passphrase(const std::string& name)>;

Error wrong_passphrase(const std::string& name);

// For a key, a request's key or a share. Returns its passphrase, if it had one.
template <class Protected>
std::optional<format::Passphrase> unlock_by(const AskPassphrase& ask, Protected& file,
                                            const std::string& name) {
  if (!file.protection) return std::nullopt;
  format::Passphrase passphrase = concerning(name, [&] { return ask(name); });
  if (!concerning(name, [&] { return file.unlock(passphrase); })) throw wrong_passphrase(name);
  return passphrase;
}

Unlock unlocker_by(AskPassphrase ask);

}  // namespace cpabe::ops
