#include "files/keys/import.hpp"

#include <set>

#include "base/text.hpp"
#include "core/fingerprint.hpp"
#include "files/keys/key_directory.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/keys/sealed_key.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

using format::FileKind;
using format::SecretKey;

// Whether `wider` opens every file that `other` does. Both are of one authority.
bool opens_all_that(const SecretKey& wider, const SecretKey& other) {
  const policy::Credentials& theirs = other.holder.value().credentials;
  policy::Credentials ours = wider.holder.value().credentials;
  if (ours.serial != theirs.serial || ours.expires < theirs.expires) return false;
  ours.expires = theirs.expires;  // a later last day has other parts, but meets the same dates
  const std::vector<std::string> labels = wider.parameters.scheme->labels_of(ours);
  const std::set<std::string> held(labels.begin(), labels.end());
  return std::ranges::all_of(other.labels(), [&](const auto& one) { return held.contains(one); });
}

// A file that was copied into the keyring by hand has had no check but its checksum.
bool is_known_to_be_unsound(const SecretKey& key) {
  try {
    if (!key.protection) check_in_full(key);
    return false;
  } catch (const Error&) {
    return true;
  }
}

// Nothing that the key's holder or its authority can choose freely goes into the name.
std::string free_path_for(const SecretKey& key, const std::string& keyring) {
  const std::string stem =
      os::join(keyring, key.parameters.fingerprint().substr(0, 16) + "." +
                            std::to_string(key.holder.value().credentials.serial));
  std::string path = stem + ".key";
  for (unsigned copy = 2; os::link_status_of(path); ++copy) {
    path = stem + "-" + std::to_string(copy) + ".key";
  }
  return path;
}

}  // namespace

Imported Importer::import_file(const std::string& path) {
  const UseThreads use(context_.threads);
  return concerning(io::InputFile::shown(path), [&] {
    Incoming incoming = read(path);
    check_in_full(incoming.key);
    if (!chosen_ && options_.new_passphrase) chosen_ = options_.new_passphrase();
    if (chosen_) incoming.passphrase = chosen_;
    return store(std::move(incoming));
  });
}

Importer::Incoming Importer::read(const std::string& path) {
  io::InputFile file(path);
  io::Lookahead source(file);
  const auto [kind, text] = format::read_document(source);
  Incoming incoming{{}, {}, kind == FileKind::sealed_key};
  if (incoming.was_sealed) {
    const format::SealedKey sealed = format::read_sealed_key(text_of(text));
    require_fingerprint(sealed.parameters, options_.fingerprints);
    const OpenRequest& request = open_request(sealed.request);
    incoming.key = sealed.open(request.key);
    incoming.passphrase = request.passphrase;
  } else if (kind == FileKind::user_key || kind == FileKind::damaged) {
    incoming.key = format::read_secret_key(text_of(text));
    require_fingerprint(incoming.key.parameters, options_.fingerprints);
  }
  if (!incoming.key.holder) throw wrong_kind(kind, "a user's key", Reason::not_a_user_key);
  if (incoming.key.protection) {
    incoming.passphrase = unlock_by(options_.ask, incoming.key, io::InputFile::shown(path));
  }
  return incoming;
}

const Importer::OpenRequest& Importer::open_request(const format::Request& request) {
  if (const auto known = requests_.find(request); known != requests_.end()) return known->second;
  StoredRequestKey stored = find_request_key(options_.own, request);
  OpenRequest opened{std::move(stored.key), {}};
  opened.passphrase = unlock_by(options_.ask, opened.key, printable(stored.path));
  return requests_.emplace(request, std::move(opened)).first->second;
}

Imported Importer::store(Incoming incoming) {
  SecretKey& key = incoming.key;
  const std::string keyring = options_.own.keyring();
  os::make_directories(keyring, 0700, 0700);
  const os::Descriptor lock = os::lock_directory(keyring, true, context_.on_wait);
  os::NewFile::sweep(keyring);
  std::vector<KeyDirectory::File> stored = KeyDirectory::read(keyring).files;
  const Digest authority = key.parameters.id();
  std::erase_if(stored, [&](const auto& file) { return file.key.parameters.id() != authority; });

  Imported imported{key.holder.value(), key.parameters.fingerprint(), incoming.was_sealed};
  imported.is_new_authority = stored.empty();
  KeyDirectory::File* replaced = nullptr;
  for (KeyDirectory::File& file : stored) {
    const bool may_replace = opens_all_that(key, file.key);
    const bool is_wanted = options_.force || (incoming.passphrase && !file.key.protection);
    if (opens_all_that(file.key, key) && !(may_replace && is_wanted) &&
        !is_known_to_be_unsound(file.key)) {
      imported.outcome = Imported::Outcome::unchanged;
      imported.path = file.path;
      imported.is_protected = file.key.protection.has_value();
      return imported;
    }
    if (may_replace && replaced == nullptr) replaced = &file;
  }

  if (replaced != nullptr) {
    imported.outcome = Imported::Outcome::replaced;
    if (!incoming.passphrase && !options_.force) {
      incoming.passphrase = unlock_by(options_.ask, replaced->key, printable(replaced->path));
    }
  }
  imported.path = replaced != nullptr ? replaced->path : free_path_for(key, keyring);
  imported.is_protected = incoming.passphrase.has_value();
  if (incoming.passphrase) key.protect(*incoming.passphrase);
  io::write_file(imported.path, write_secret_key(key),
                 {.secret = true, .replace = replaced != nullptr});
  return imported;
}

}  // namespace cpabe::ops
