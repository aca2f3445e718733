// Where secret keys and their passphrases come from, and where new keys go.
#pragma once

#include "base/context.hpp"
#include "core/keys/keyring.hpp"
#include "core/signing/sender.hpp"
#include "files/guard.hpp"
#include "files/io/output_file.hpp"
#include "files/loading.hpp"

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

// A file in a directory that cannot serve as a key stops nothing, but a denial names it.
void add_keys(Keyring& keyring, const KeySource& source, Guard& guard);
// For one file that the user has named. Only here does a key of the old toolkit count.
void add_named_key(Keyring& keyring, const std::string& path, Guard& guard);

Sender load_sender(Guard& guard, const std::string& path, const AskPassphrase& ask);

// Gives the passphrase for a new key, if it is to have one. It is asked before the authority
// is locked, so a later check may still refuse the key.
using ChoosePassphrase = std::function<std::optional<format::Passphrase>()>;

// The one line that the file holds. Spaces count.
format::Passphrase read_passphrase_file(const std::string& path);

// For a new key. Warns if it goes to a file that the shell has made readable by others.
io::OutputOptions secret_output(const Context& context, const std::string& path, bool replace);

// Creates it and removes leftovers. If keys are due, it throws unless they can be written there.
void prepare_key_directory(const std::string& path, unsigned mode, bool keys_are_due);

}  // namespace cpabe::ops
