#include "ops/keys/passphrase.hpp"

#include "format/keys/key_files.hpp"

namespace cpabe::ops {

PassphraseChange change_passphrase(const std::string& path, const Unlock& unlock,
                                   const ChoosePassphrase& new_passphrase) {
  const std::string name = io::InputFile::shown(path);
  if (io::OutputFile::is_direct(path)) {
    throw Error(Reason::invalid, "is not a regular file, so it cannot be replaced",
                "name the key's file")
        .about(name);
  }
  io::InputFile original(path);
  format::SecretKey key = concerning(name, [&] { return format::read_secret_key(original); });
  const bool had_one = key.protection.has_value();
  unlock(key, name);
  if (const auto passphrase = new_passphrase()) key.protect(*passphrase);
  if (had_one || key.protection) io::replace_contents(original, write_secret_key(key));
  return {had_one, key.protection.has_value()};
}

}  // namespace cpabe::ops
