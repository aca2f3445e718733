// The recipients of records, which follow their public keys, the memory and the date.
#pragma once

#include <map>

#include "core/recipients.hpp"
#include "core/records/watched_public_key.hpp"

namespace cpabe::ops {

// Any thread may call it.
class LiveRecipients {
 public:
  // No record gets a wider policy than the `bounds`: none, one for all keys, or one for each.
  LiveRecipients(const Context& context, WatchedPublicKeys keys, std::vector<PolicyText> bounds);

  // As things stand now, with the bounds ANDed with the record's own policy. With neither, the
  // recipients have no policy.
  std::shared_ptr<const Recipients> now(const Context& context,
                                        std::optional<std::string_view> policy);
  // The same, but it throws if they would have none.
  std::shared_ptr<const Recipients> with_a_policy(const Context& context,
                                                  std::optional<std::string_view> policy);

 private:
  bool has_bounds() const { return !bounds_.empty(); }
  void refresh(const Context& context);

  WatchedPublicKeys keys_;
  std::vector<Digest> authorities_;
  std::vector<PolicyText> bounds_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<const format::PublicKey>> seen_;
  policy::Day day_ = 0;
  std::uint64_t stamp_ = 0;  // of what is remembered of the authorities
  std::shared_ptr<const Recipients> bounded_;
  std::map<std::string, std::shared_ptr<const Recipients>, std::less<>> by_policy_;
};

}  // namespace cpabe::ops
