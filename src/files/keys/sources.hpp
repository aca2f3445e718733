// Where secret keys and their passphrases come from, and where new keys go.
#pragma once

#include "base/context.hpp"
#include "format/keys/secret_key.hpp"
#include "files/io/output_file.hpp"
#include "files/guard.hpp"

namespace cpabe::ops {

// A key's file, its text, or a directory of keys.
class KeySource {
 public:
  static KeySource file(const std::string& path);
  // For a setting that may hold either. `name` is how messages call its text.
  static KeySource file_or_text(std::string_view value, const std::string& name);
  static KeySource loaded(format::SecretKey key, const std::string& name);

  const std::string& name() const { return name_; }
  const std::optional<std::string>& path() const { return path_; }

  bool is_directory() const;
  // Itself or, for a directory, the only key in it.
  KeySource single() const;

  format::SecretKey load() const;
  format::SecretKey load(Guard& guard) const;  // which then protects its file

 private:
  std::string name_;
  std::optional<std::string> path_;
  SecretBytes text_;
  std::optional<format::SecretKey> key_;
};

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

// Gives the passphrase for a new key, if it is to have one. It is asked before the authority
// is locked, so a later check may still refuse the key.
using ChoosePassphrase = std::function<std::optional<format::Passphrase>()>;

// The one line that the file holds. Spaces count.
format::Passphrase read_passphrase_file(const std::string& path);

// For a new key. Warns if it goes to a file that the shell has made readable by others.
io::OutputOptions secret_output(const Context& context, const std::string& path, bool replace);

// Creates it and removes leftovers. If keys are due, it throws unless they can be written there.
void prepare_key_directory(const std::string& path, mode_t mode, bool keys_are_due);

}  // namespace cpabe::ops
