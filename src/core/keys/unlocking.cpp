#include "core/keys/unlocking.hpp"

namespace cpabe::ops {

Error wrong_passphrase(const std::string& name) {
  return Error(Reason::passphrase_wrong, "wrong passphrase",
               "try again; letter case and spaces count")
      .about(name);
}

Unlock unlocker_by(AskPassphrase ask) {
  return [ask = std::move(ask)](format::SecretKey& key, const std::string& name) {
    unlock_by(ask, key, name);
  };
}

}  // namespace cpabe::ops
