// The keys of a program that runs for longer than a key lasts.
#pragma once

#include "core/keys/keyring.hpp"

namespace cpabe::ops {

// Any thread may call it.
class LiveKeys {
 public:
  // Gives the keys again if their files have changed since it was last called.
  using Reread = std::function<std::optional<Keyring>()>;

  explicit LiveKeys(Keyring keys, Reread reread = {})
      : keys_(std::make_shared<Keyring>(std::move(keys))), reread_(std::move(reread)) {}

  // It is another object only after a change.
  std::shared_ptr<Keyring> now();

 private:
  std::mutex mutex_;
  std::shared_ptr<Keyring> keys_;
  Reread reread_;
};

}  // namespace cpabe::ops
