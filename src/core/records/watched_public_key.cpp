#include "core/records/watched_public_key.hpp"

#include "format/keys/key_files.hpp"
#include "files/io/input_file.hpp"
#include "core/fingerprint.hpp"

namespace cpabe::ops {

WatchedPublicKey::Origin WatchedPublicKey::Origin::of_file(const std::string& path) {
  const std::string name = io::InputFile::shown(path);
  const auto status = path == "-" ? std::nullopt : io::status_of(path);
  if (!status || !S_ISREG(status->st_mode)) return {name};
  // The program may change its directory. Links stay in the path, since one may be redirected.
  return {name, path.starts_with('/') ? path : io::join(io::resolved("."), path), status};
}

WatchedPublicKey::WatchedPublicKey(Origin origin, format::PublicKey key,
                                   const Strings& fingerprints)
    : origin_(std::move(origin)), key_(std::make_shared<format::PublicKey>(std::move(key))) {
  concerning(origin_.name, [&] { require_fingerprint(key_->parameters, fingerprints); });
}

std::shared_ptr<const format::PublicKey> WatchedPublicKey::current(const Context& context) {
  const std::lock_guard lock(mutex_);
  if (origin_.path.empty()) return key_;
  const auto status = io::status_of(origin_.path);
  if (io::is_unchanged(origin_.status, status)) return key_;

  format::PublicKey next = format::load_public_key(origin_.path);
  if (next.parameters.id() != key_->parameters.id()) {
    throw Error(Reason::damaged,
                "has been replaced by the public key of another authority, " +
                    next.parameters.fingerprint(),
                "if that is intended, start the program again")
        .about(name());
  }
  if (next.state.take_over_from(key_->state)) {
    context.warn(Error(Reason::public_keys_differ,
                       "now lets in keys that it shut out as revoked or expired; they stay out",
                       "if the revocation was undone on purpose, start the program again")
                     .about(name()));
  }
  key_ = std::make_shared<format::PublicKey>(std::move(next));
  origin_.status = status;
  return key_;
}

WatchedPublicKeys watch_public_keys(Guard& guard, const RecipientRequest& request) {
  WatchedPublicKeys keys;
  for (const std::string& path : request.public_keys) {
    guard.add_key(path);
    const auto origin = WatchedPublicKey::Origin::of_file(path);
    keys.push_back(std::make_shared<WatchedPublicKey>(origin, format::load_public_key(path),
                                                      request.fingerprints));
  }
  return keys;
}

}  // namespace cpabe::ops
