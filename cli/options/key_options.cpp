#include "cli/options/key_options.hpp"

#include <cstdlib>

#include "format/keys/key_files.hpp"

namespace cpabe::cli {

// The variable is read in place, so that no copy of a key's text is left unwiped.
std::optional<ops::KeySource> key_from_environment() {
  const char* const value = std::getenv("CPABE_KEY");
  if (value == nullptr || *value == '\0') return std::nullopt;
  return ops::KeySource::file_or_text(value, "CPABE_KEY");
}

ops::KeySource key_source(const MaybeString& given) {
  if (given) return ops::KeySource::file(*given);
  if (auto source = key_from_environment()) return std::move(*source);
  throw usage_error("no key is given", "name one with -k KEY, or set CPABE_KEY");
}

void refuse_json_beside_key(const std::string& output) {
  if (output != "-" && output != "/dev/stdout") return;
  throw usage_error("--json and the key cannot both go to standard output",
                    "name the key's file with -o");
}

void KeyOptions::declare(Options& options) {
  options.values("-k,--key", "KEY", paths_,
                 "a user or master key; repeatable (default: $CPABE_KEY)");
  options.value("--master-key", "FILE", master_path_, "like -k, but accept only a master key");
  unlocker_.declare(options);
}

ops::Keyring KeyOptions::load(ops::Guard& guard) {
  ops::Keyring keyring(unlocker_.callback(guard));
  const auto add = [&](const ops::KeySource& source) {
    keyring.add(source.load(guard), source.name());
  };
  if (paths_.empty() && !master_path_) add(key_source({}));
  for (const std::string& path : paths_) add(key_source(path));
  if (master_path_) {
    guard.add_key(*master_path_);
    keyring.add(format::load_master_key(*master_path_), io::InputFile::shown(*master_path_));
  }
  return keyring;
}

}  // namespace cpabe::cli
