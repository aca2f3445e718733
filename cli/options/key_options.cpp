#include "cli/options/key_options.hpp"

#include "files/keys/shares.hpp"
#include "files/keys/sources.hpp"
#include "files/loading.hpp"
#include "files/watching.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::cli {
namespace {

std::optional<ops::OwnKeys> own_keys() {
  const MaybeString directory = os::configuration_directory();
  return directory ? std::optional(ops::OwnKeys{*directory}) : std::nullopt;
}

ops::KeySource require_default_keys() {
  if (auto source = default_keys()) return std::move(*source);
  throw Error(Reason::no_key, "no key is given");
}

}  // namespace

ops::OwnKeys require_own_keys() {
  if (const auto own = own_keys()) return *own;
  throw usage_error("there is no place for your keys",
                    "set HOME or XDG_CONFIG_HOME to an absolute path");
}

// The variable is read in place, so that no copy of a key's text is left unwiped.
std::optional<ops::KeySource> default_keys() {
  const char* const value = os::variable("CPABE_KEY");
  if (value != nullptr && *value != '\0') return ops::KeySource::file_or_text(value, "CPABE_KEY");
  const auto own = own_keys();
  if (!own || !os::link_status_of(own->keyring())) return std::nullopt;
  return ops::KeySource::file(own->keyring());
}

ops::KeysAtHand keys_at_hand() {
  struct Loaded {
    std::once_flag once;
    ops::Keyring keyring{
        [](format::SecretKey&, const std::string& name) { throw ops::wrong_passphrase(name); }};
  };
  return [loaded = std::make_shared<Loaded>()] {
    std::call_once(loaded->once, [&] {
      try {
        if (ops::Guard unused; const auto source = default_keys())
          add_keys(loaded->keyring, *source, unused);
      } catch (const Error&) {
        // Without keys, less is settled.
      }
    });
    return loaded->keyring.empty() ? nullptr : &loaded->keyring;
  };
}

ops::KeySource key_source(const MaybeString& given) {
  return (given ? ops::KeySource::file(*given) : require_default_keys()).single();
}

void declare_shares(Options& options, Strings& paths) {
  options.values("--share", "FILE", paths, "a share of the master key; repeat it for each");
}

void refuse_master_beside_shares(const MaybeString& master_path, const Strings& share_paths) {
  if (!master_path || share_paths.empty()) return;
  throw usage_error("both --master-key and --share are given", "use one of them");
}

void refuse_json_beside_key(const std::string& output) {
  if (output != "-" && output != "/dev/stdout") return;
  throw usage_error("--json and the key cannot both go to standard output",
                    "name the key's file with -o");
}

void KeyOptions::declare(Options& options) {
  options.values("-k,--key", "KEY", paths_,
                 "a key or a directory of keys; repeatable (default: your keyring)");
  options.value("--master-key", "FILE", master_path_, "like -k, but accept only a master key");
  declare_shares(options, share_paths_);
  unlocker_.declare(options);
}

ops::Keyring KeyOptions::load(ops::Guard& guard) {
  refuse_master_beside_shares(master_path_, share_paths_);
  const ops::AskPassphrase ask = unlocker_.asker(guard);
  ops::Keyring keyring(ops::unlocker_by(ask));
  if (paths_.empty() && !master_path_ && share_paths_.empty()) {
    add_keys(keyring, require_default_keys(), guard);
  }
  for (const std::string& path : paths_) {
    const auto source = ops::KeySource::file(path);
    source.is_directory() ? add_keys(keyring, source, guard) : add_named_key(keyring, path, guard);
  }
  if (!share_paths_.empty()) {
    for (format::SecretKey& master : ops::combine_by_authority(guard, share_paths_, ask)) {
      keyring.add(std::move(master), "the master key");
    }
  }
  if (master_path_) {
    guard.add_key(*master_path_);
    keyring.add(ops::load_master_key(*master_path_), io::InputFile::shown(*master_path_));
  }
  return keyring;
}

std::shared_ptr<ops::LiveKeys> KeyOptions::load_live(ops::Guard& guard) {
  Strings paths = paths_;
  if (const auto source = names_keys() ? std::nullopt : default_keys(); source && source->path()) {
    paths.push_back(*source->path());
  }
  // A master key opens every file, so it needs no renewal.
  auto reread = master_path_ || !share_paths_.empty()
                    ? ops::LiveKeys::Reread()
                    : ops::watch_keys(paths, [this, &guard] { return load(guard); });
  return std::make_shared<ops::LiveKeys>(load(guard), std::move(reread));
}

}  // namespace cpabe::cli
