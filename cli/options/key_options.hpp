// -k: the secret keys that open files.
#pragma once

#include "cli/options/passphrases.hpp"
#include "core/keys/keyring.hpp"
#include "core/records/live_keys.hpp"
#include "files/keys/own_keys.hpp"
#include "files/keys/sources.hpp"
#include "files/sync_index.hpp"

namespace cpabe::cli {

// $XDG_CONFIG_HOME/cpabe. Throws if neither that nor HOME is set.
ops::OwnKeys require_own_keys();

// CPABE_KEY, which holds a key's path or its text; or else the keyring, if there is one.
std::optional<ops::KeySource> default_keys();
// Those keys, for a command that can do without them and so asks for no passphrase.
ops::KeysAtHand keys_at_hand();
// For a command that takes one key: the one given with -k, or else the only default one.
ops::KeySource key_source(const MaybeString& given);

void declare_shares(Options& options, Strings& paths);
void refuse_master_beside_shares(const MaybeString& master_path, const Strings& share_paths);

// Throws if a new key is to go to standard output, where --json prints.
void refuse_json_beside_key(const std::string& output);

class KeyOptions {
 public:
  void declare(Options& options);

  bool names_keys() const { return !paths_.empty() || !share_paths_.empty() || master_path_; }
  void never_prompt(std::string why) { unlocker_.never_prompt(std::move(why)); }
  // For a signing key. The result must not outlive this object.
  ops::AskPassphrase asker(ops::Guard& guard) { return unlocker_.asker(guard); }

  // The keyring asks this object for passphrases, so it must not outlive it.
  ops::Keyring load(ops::Guard& guard);
  // The same for a long run: they are read again when their files change.
  std::shared_ptr<ops::LiveKeys> load_live(ops::Guard& guard);

 private:
  Strings paths_, share_paths_;
  MaybeString master_path_;
  Unlocker unlocker_;
};

}  // namespace cpabe::cli
