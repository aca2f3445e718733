// -k: the secret keys that open files.
#pragma once

#include "cli/options/passphrases.hpp"
#include "ops/keys/keyring.hpp"

namespace cpabe::cli {

// CPABE_KEY, which holds a key's path or its text.
std::optional<ops::KeySource> key_from_environment();
// The key given with -k, or else the one in CPABE_KEY.
ops::KeySource key_source(const MaybeString& given);

// Throws if a new key is to go to standard output, where --json prints.
void refuse_json_beside_key(const std::string& output);

class KeyOptions {
 public:
  void declare(Options& options);

  // The keyring asks this object for passphrases, so it must not outlive it.
  ops::Keyring load(ops::Guard& guard);

 private:
  Strings paths_;
  MaybeString master_path_;
  Unlocker unlocker_;
};

}  // namespace cpabe::cli
