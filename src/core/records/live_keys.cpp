#include "core/records/live_keys.hpp"

namespace cpabe::ops {

std::shared_ptr<Keyring> LiveKeys::now() {
  const std::lock_guard lock(mutex_);
  if (auto renewed = reread_ ? reread_() : std::nullopt) {
    keys_ = std::make_shared<Keyring>(std::move(*renewed));
  }
  return keys_;
}

}  // namespace cpabe::ops
