// A public key for a program that runs for a long time, and must not miss a revocation.
#pragma once

#include <mutex>

#include "core/recipients.hpp"
#include "format/keys/public_key.hpp"

namespace cpabe::ops {

// Any thread may call it.
class WatchedPublicKey {
 public:
  // Passes on the key again if it has changed since `take` last accepted it.
  using Take = std::function<void(format::PublicKey)>;
  using Reread = std::function<void(const Take& take)>;

  struct Origin {
    std::string name;    // how messages call it
    Reread reread = {};  // empty for a key that cannot change
  };

  // If there are any fingerprints, the key must have one of them.
  WatchedPublicKey(Origin origin, format::PublicKey key, const Strings& fingerprints);

  const std::string& name() const { return origin_.name; }
  const Wrappers& wrappers() const { return wrappers_; }  // the authority never changes

  // Reads the file again if it has changed, and only then returns another object. The authority
  // must stay the same, and a key that has been shut out stays out until it is restored. While the
  // file cannot be used, this throws: the key that was read earlier may lack a revocation.
  std::shared_ptr<const format::PublicKey> current(const Context& context);

 private:
  void take(const Context& context, format::PublicKey next);

  std::mutex mutex_;
  Origin origin_;
  KnownAuthority seen_;  // by this object, which may have no other memory
  std::shared_ptr<const format::PublicKey> key_;
  Wrappers wrappers_ = std::make_shared<Pool<format::Wrapper>>();
};

using WatchedPublicKeys = std::vector<std::shared_ptr<WatchedPublicKey>>;

}  // namespace cpabe::ops
