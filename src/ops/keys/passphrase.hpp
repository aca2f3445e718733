// Adds, changes or removes the passphrase of a key's file.
#pragma once

#include "ops/keys/sources.hpp"

namespace cpabe::ops {

struct PassphraseChange {
  bool had_one, has_one;
};

PassphraseChange change_passphrase(const std::string& path, const Unlock& unlock,
                                   const ChoosePassphrase& new_passphrase);

}  // namespace cpabe::ops
