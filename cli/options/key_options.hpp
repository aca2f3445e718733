// -k: the secret keys that open files.
#pragma once

#include "cli/options/passphrases.hpp"
#include "io/output_file.hpp"
#include "ops/keyring.hpp"

namespace cpabe::cli {

// Those given, or the one in CPABE_KEY.
Strings key_paths(const Strings& given);

class KeyOptions {
 public:
  void declare(Options& options);

  // The keyring refers to this object, for passphrases.
  format::Keyring load(Guard& guard);

 private:
  Strings paths_;
  MaybeString master_path_;
  Unlocker unlocker_;
};

// For a new key. Warns if it goes to a file that the shell has made readable by others.
io::OutputOptions secret_output(const std::string& path, bool force);

}  // namespace cpabe::cli
