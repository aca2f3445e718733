// Passphrases come from the terminal or from a file, never from an argument.
#pragma once

#include "cli/options/guard.hpp"
#include "cli/options/options.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::cli {

// For keys that are sealed.
class Unlocker {
 public:
  void declare(Options& options);
  void add_to(Guard& guard) const;

  bool has_file() const { return file_.has_value(); }

  // Does nothing to a key that is not sealed. `name` is how messages call it.
  void unseal(format::SecretKey& key, const std::string& name);

 private:
  MaybeString file_;
  std::optional<format::Passphrase> from_file_;  // a pipe can be read only once
};

// For keys that are being made.
class NewPassphrase {
 public:
  void declare(Options& options, bool with_protect = true);
  void add_to(Guard& guard) const;

  bool is_wanted() const { return protect_ || file_; }
  bool has_file() const { return file_.has_value(); }

  std::optional<format::Passphrase> get_if_wanted() const;
  // From the terminal, an empty one gives nothing if that is allowed.
  std::optional<format::Passphrase> get(bool may_be_empty) const;

 private:
  bool protect_ = false;
  MaybeString file_;
};

}  // namespace cpabe::cli
