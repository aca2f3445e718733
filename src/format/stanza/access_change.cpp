#include "format/stanza/access_change.hpp"

#include <map>

#include "policy/implication.hpp"

namespace cpabe::format {
namespace {

using Accesses = std::vector<const policy::Access*>;

struct OfOneAuthority {
  Accesses before, after;
  std::uint64_t latest_revision_before = 0, latest_revision_after = 0;
  bool has_unknown = false;  // an old stanza, which cannot be made again
};

policy::Node any_policy_of(const Accesses& stanzas) {
  std::vector<policy::Node> policies;
  for (const policy::Access* access : stanzas) policies.push_back(access->policy);
  return policy::Node::any_of(std::move(policies));
}

// The revoked serials that cannot open the stanza, whether it lists them or its date does the work.
policy::RangeSet shut_out_by(const policy::Access& access, const policy::RetiredSerials& retired) {
  policy::RangeSet serials = retired.shut_out_by(access.date);
  serials.insert(access.revoked);
  return serials;
}

void compare_revocations(const OfOneAuthority& stanzas, AccessChange& change) {
  policy::RangeSet revoked;
  std::optional<policy::Day> latest;
  for (const policy::Access* access : stanzas.before) {
    revoked.insert(access->revoked);
    latest = std::max(latest, access->date);
  }
  // An older public key may call a serial retired that has been renewed and revoked again since.
  const bool is_older = stanzas.latest_revision_after < stanzas.latest_revision_before;
  for (const policy::Access* access : stanzas.after) {
    change.unrevoked.insert(
        revoked.without(is_older ? access->revoked : shut_out_by(*access, access->retired)));
    change.expiry_undone = change.expiry_undone || access->date < latest;
  }
}

void compare_each_pair(const OfOneAuthority& stanzas, AccessChange& change) {
  for (const policy::Access* before : stanzas.before) {
    for (const policy::Access* after : stanzas.after) {
      const policy::RetiredSerials& retired = after->retired;
      change.revokes_more =
          change.revokes_more ||
          !shut_out_by(*after, retired).without(shut_out_by(*before, retired)).empty();
      change.expiry_added = change.expiry_added || (after->date && !before->date);
      change.expiry_dropped = change.expiry_dropped || (before->date && !after->date);
    }
  }
}

bool are_same(const OfOneAuthority& stanzas, bool by_dates) {
  const auto is_same = [&](const policy::Access* a, const policy::Access* b) {
    if (by_dates) return *a == *b;
    const policy::RetiredSerials& retired = stanzas.after.front()->retired;
    return a->policy == b->policy && a->date.has_value() == b->date.has_value() &&
           shut_out_by(*a, retired) == shut_out_by(*b, retired);
  };
  return !stanzas.has_unknown && !stanzas.after.empty() &&
         std::is_permutation(stanzas.before.begin(), stanzas.before.end(), stanzas.after.begin(),
                             stanzas.after.end(), is_same);
}

}  // namespace

AccessChange compare_access(std::span<const Stanza> before, std::span<const Stanza> after) {
  AccessChange change;
  std::map<Digest, OfOneAuthority> authorities;
  for (const Stanza& stanza : before) {
    OfOneAuthority& own = authorities[stanza.authority];
    if (stanza.access) own.before.push_back(&*stanza.access);
    own.latest_revision_before = std::max(own.latest_revision_before, stanza.revision);
    own.has_unknown = own.has_unknown || !stanza.access;
  }
  for (const Stanza& stanza : after) {
    OfOneAuthority& own = authorities[stanza.authority];
    if (stanza.access) own.after.push_back(&*stanza.access);
    own.latest_revision_after = std::max(own.latest_revision_after, stanza.revision);
    if (!stanza.access)
      change.added.push_back(stanza.authority);  // nothing is known of whom it admits
  }

  change.same = change.same_but_for_dates = change.added.empty();
  for (const auto& [authority, stanzas] : authorities) {
    change.same = change.same && are_same(stanzas, true);
    change.same_but_for_dates = change.same_but_for_dates && are_same(stanzas, false);
    if (stanzas.after.empty() || stanzas.has_unknown) change.dropped.push_back(authority);
    if (stanzas.after.empty()) continue;
    if (stanzas.before.empty()) {
      change.added.push_back(authority);
      continue;
    }
    compare_revocations(stanzas, change);
    compare_each_pair(stanzas, change);
    policy::Node old_policy = any_policy_of(stanzas.before),
                 new_policy = any_policy_of(stanzas.after);
    if (!is_shown_to_imply(new_policy, old_policy)) {
      change.maybe_wider.push_back({authority, std::move(old_policy), std::move(new_policy)});
    }
  }
  return change;
}

}  // namespace cpabe::format
