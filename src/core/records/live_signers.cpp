#include "core/records/live_signers.hpp"

namespace cpabe::ops {

LiveSigners::LiveSigners(const Context& context, WatchedPublicKeys authorities, SignerDemand demand)
    : authorities_(context, std::move(authorities), {}), demand_(std::move(demand)) {
  now(context);  // throws for a demand that cannot be met
}

std::shared_ptr<const TrustedSigners> LiveSigners::now(const Context& context) {
  const std::lock_guard lock(mutex_);
  if (auto current = authorities_.now(context, std::nullopt); current != seen_) {
    signers_ = std::make_shared<TrustedSigners>(context, *current, demand_);
    seen_ = std::move(current);
  }
  return signers_;
}

}  // namespace cpabe::ops
