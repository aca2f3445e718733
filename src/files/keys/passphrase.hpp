// Adds, changes or removes the passphrase of a key, a signing key, a request's key or a share.
#pragma once

#include "files/keys/sources.hpp"

namespace cpabe::ops {

struct PassphraseChange {
  bool had_one, has_one;
};

PassphraseChange change_passphrase(const std::string& path, const AskPassphrase& ask,
                                   const ChoosePassphrase& new_passphrase);

}  // namespace cpabe::ops
