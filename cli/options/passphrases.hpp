// Passphrases come from the terminal or from a file, never from an argument.
#pragma once

#include "cli/options/options.hpp"
#include "files/keys/sources.hpp"

namespace cpabe::cli {

// Gets the passphrase of an existing key.
class Unlocker {
 public:
  void declare(Options& options);

  bool has_file() const { return file_.has_value(); }

  // From now on, needing to ask is an error with this text.
  void never_prompt(std::string why) { why_not_ask_ = std::move(why); }

  // The results must not outlive this object.
  ops::AskPassphrase asker(ops::Guard& guard);
  // It does nothing to a key without a passphrase.
  ops::Unlock callback(ops::Guard& guard);

 private:
  MaybeString file_, why_not_ask_;
  std::optional<format::Passphrase> from_file_;  // a pipe can be read only once
  const ops::Guard* guarded_by_ = nullptr;       // and claimed only once
};

// Gets the passphrase for a key that is being written.
class NewPassphrase {
 public:
  void declare(Options& options, bool with_protect = true);

  bool is_wanted() const { return protect_ || file_; }
  bool has_file() const { return file_.has_value(); }

  // The result must not outlive this object. In a command that has no --protect option it always
  // asks, and an empty answer means no passphrase.
  ops::ChoosePassphrase chooser(ops::Guard& guard) const;

 private:
  std::optional<format::Passphrase> get() const;

  bool protect_ = false, has_protect_ = true;
  MaybeString file_;
};

}  // namespace cpabe::cli
