// -k: the secret keys that open files.
#pragma once

#include "cli/options/passphrases.hpp"
#include "ops/keys/keyring.hpp"

namespace cpabe::cli {

// CPABE_KEY, which holds a key's path or its text.
std::optional<ops::KeySource> key_from_environment();
// The one given, or else that one.
ops::KeySource key_source(const MaybeString& given);

// Throws if a new key is to go to standard output, where --json prints.
void refuse_json_beside_key(const std::string& output);

class KeyOptions {
 public:
  void declare(Options& options);

  // The keyring refers to this object, for passphrases.
  ops::Keyring load(ops::Guard& guard);

 private:
  Strings paths_;
  MaybeString master_path_;
  Unlocker unlocker_;
};

}  // namespace cpabe::cli
