#include "cli/options/key_options.hpp"

#include <unistd.h>

#include "cli/ui/report.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::cli {

Strings key_paths(const Strings& given) {
  if (!given.empty()) return given;
  if (const auto path = from_environment("CPABE_KEY")) return {*path};
  throw usage_error("no key is given", "name one with -k KEY, or set CPABE_KEY");
}

void KeyOptions::declare(Options& options) {
  options.values("-k,--key", "KEY", paths_, "a key, or master.json; may be repeated");
  options.value("--master-key", "FILE", master_path_, "a master key, which may come from a pipe");
  unlocker_.declare(options);
}

format::Keyring KeyOptions::load(Guard& guard) {
  format::Keyring keyring(
      [this](format::SecretKey& key, const std::string& name) { unlocker_.unseal(key, name); });
  unlocker_.add_to(guard);
  for (const std::string& path : master_path_ ? paths_ : key_paths(paths_)) {
    guard.add_key(path);
    keyring.add(format::load_secret_key(path), io::InputFile::shown(path));
  }
  if (master_path_) {
    guard.add_key(*master_path_);
    keyring.add(format::load_master_key(*master_path_), io::InputFile::shown(*master_path_));
  }
  return keyring;
}

io::OutputOptions secret_output(const std::string& path, bool force) {
  const auto status = path == "-" ? io::status_of(STDOUT_FILENO) : std::nullopt;
  if (status && S_ISREG(status->st_mode) && (status->st_mode & (S_IRGRP | S_IROTH)) != 0) {
    warn("standard output is a file that others can read; -o KEY makes a private one");
  }
  return {.secret = true, .replace = force};
}

}  // namespace cpabe::cli
