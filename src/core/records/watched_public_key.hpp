// A public key for a program that runs for a long time, and must not miss a revocation.
#pragma once

#include <mutex>

#include "format/keys/public_key.hpp"
#include "platform/files.hpp"
#include "core/recipients.hpp"

namespace cpabe::ops {

// Any thread may call it.
class WatchedPublicKey {
 public:
  // Where a key was read from, and how that file stood before it was read.
  struct Origin {
    std::string name;                       // how messages call it
    std::string path = {};                  // empty unless it is a regular file
    std::optional<io::Status> status = {};  // likewise

    static Origin of_file(const std::string& path);
  };

  // If there are any fingerprints, the key must have one of them.
  WatchedPublicKey(Origin origin, format::PublicKey key, const Strings& fingerprints);

  const std::string& name() const { return origin_.name; }

  // Reads the file again if it has changed, and only then returns another object. The authority
  // must stay the same, and a key that has been shut out stays out. While the file cannot be used,
  // this throws: the key that was read earlier may lack a revocation.
  std::shared_ptr<const format::PublicKey> current(const Context& context);

 private:
  std::mutex mutex_;
  Origin origin_;
  std::shared_ptr<const format::PublicKey> key_;
};

using WatchedPublicKeys = std::vector<std::shared_ptr<WatchedPublicKey>>;

// It takes no notice of the policies.
WatchedPublicKeys watch_public_keys(Guard& guard, const RecipientRequest& request);

}  // namespace cpabe::ops
