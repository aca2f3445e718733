#include "core/records/watched_public_key.hpp"

#include "core/fingerprint.hpp"

namespace cpabe::ops {

WatchedPublicKey::WatchedPublicKey(Origin origin, format::PublicKey key,
                                   const Strings& fingerprints)
    : origin_(std::move(origin)), key_(std::make_shared<format::PublicKey>(std::move(key))) {
  seen_.shut_out.add(key_->state);
  concerning(origin_.name, [&] { require_fingerprint(key_->parameters, fingerprints); });
}

std::shared_ptr<const format::PublicKey> WatchedPublicKey::current(const Context& context) {
  const std::lock_guard lock(mutex_);
  if (origin_.reread)
    origin_.reread([&](format::PublicKey next) { take(context, std::move(next)); });
  return key_;
}

void WatchedPublicKey::take(const Context& context, format::PublicKey next) {
  if (next.parameters.id() != key_->parameters.id()) {
    throw Error(Reason::damaged,
                "has been replaced by the public key of another authority, " +
                    next.parameters.fingerprint(),
                "if that is intended, start the program again")
        .about(name());
  }
  remember(context, next);
  seen_.shut_out.add(next.state);
  tighten_by_memory(context, seen_, next, name());
  key_ = std::make_shared<format::PublicKey>(std::move(next));
}

}  // namespace cpabe::ops
