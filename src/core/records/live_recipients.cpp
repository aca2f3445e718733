#include "core/records/live_recipients.hpp"

namespace cpabe::ops {

LiveRecipients::LiveRecipients(const Context& context, WatchedPublicKeys keys,
                               std::vector<PolicyText> bounds)
    : keys_(std::move(keys)), bounds_(std::move(bounds)) {
  if (keys_.empty()) throw Error(Reason::invalid, "no public key is given");
  for (const auto& key : keys_) authorities_.push_back(key->current(context)->parameters.id());
  refresh(context);
}

// A new day may make a public key stale, and changes what `today` means in a policy.
void LiveRecipients::refresh(const Context& context) {
  std::vector<std::shared_ptr<const format::PublicKey>> current;
  for (const auto& key : keys_) current.push_back(key->current(context));
  const policy::Day today = policy::today(context.clock);
  std::uint64_t stamp = 0;
  for (const Digest& authority : authorities_) stamp += stamp_of(context, authority);
  if (current == seen_ && today == day_ && stamp == stamp_) return;

  Recipients fresh;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    fresh.add(context, *current[i], keys_[i]->name(), std::nullopt, keys_[i]->wrappers());
  }
  if (has_bounds()) {
    fresh = fresh.with_policies(context, bounds_);
    fresh.refuse_unnamed();
  }
  bounded_ = std::make_shared<Recipients>(std::move(fresh));
  by_policy_.clear();
  seen_ = std::move(current);
  day_ = today;
  stamp_ = stamp;
}

std::shared_ptr<const Recipients> LiveRecipients::now(const Context& context,
                                                      std::optional<std::string_view> policy) {
  constexpr std::size_t most_kept = 128, longest_kept = 4096;
  const std::lock_guard lock(mutex_);
  refresh(context);
  if (!policy) return bounded_;
  if (const auto known = by_policy_.find(*policy); known != by_policy_.end()) return known->second;

  auto made = std::make_shared<Recipients>(bounded_->narrowed_by(context, {std::string(*policy)}));
  if (!has_bounds()) made->refuse_unnamed();
  if (by_policy_.size() == most_kept) by_policy_.clear();
  if (policy->size() <= longest_kept) by_policy_.emplace(*policy, made);
  return made;
}

std::shared_ptr<const Recipients> LiveRecipients::with_a_policy(
    const Context& context, std::optional<std::string_view> policy) {
  if (policy || has_bounds()) return now(context, policy);
  throw Error(Reason::invalid, "no policy is given",
              "give one for this record, or one for all records");
}

}  // namespace cpabe::ops
