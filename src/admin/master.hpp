// An authority's master key at hand, and what an operation with it did to the public key.
#pragma once

#include "authority/authority.hpp"
#include "files/keys/sources.hpp"

namespace cpabe::ops {

class Master {
 public:
  // The key is in the directory, unless `path` names it.
  Master(Guard& guard, authority::Directory directory, const std::optional<std::string>& path,
         Unlock unlock);
  // With a key that is unlocked, as one from shares is.
  Master(Guard& guard, authority::Directory directory, format::SecretKey key);

  const authority::Directory& directory() const { return directory_; }
  const format::Parameters& parameters() const { return key_.parameters; }
  const format::SecretKey& unlocked();
  bool lacks_public_key() const { return os::is_missing(directory_.public_key); }

  // Locks the directory. Everything that may wait, such as a prompt or a pipe, must come before.
  authority::Authority open(const Context& context, const authority::OpenOptions& opening = {});

 private:
  authority::Directory directory_;
  std::string name_;
  format::SecretKey key_;
  Unlock unlock_;
};

struct Publication {
  std::string path;
  format::PublishedState before, after;

  static Publication of(const authority::Authority& authority);
  bool happened() const { return after.revision != before.revision; }
};

}  // namespace cpabe::ops
