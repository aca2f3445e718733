#include "format/stanza/access_change.hpp"

#include <map>

#include "base/text.hpp"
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

// Those of the serials that every stanza with this policy lists. Public keys from before and after
// a restoration give stanzas that differ, and whom one of them admits cannot be let back in.
policy::RangeSet listed_under(const policy::Node& tree, const Accesses& stanzas,
                              policy::RangeSet serials) {
  for (const policy::Access* access : stanzas) {
    if (access->policy == tree) serials = serials.common_with(access->revoked);
  }
  return serials;
}

void compare_revocations(const OfOneAuthority& stanzas, AccessChange& change) {
  policy::RangeSet revoked;
  std::optional<policy::Day> latest;
  for (const policy::Access* access : stanzas.before) {
    revoked.insert(listed_under(access->policy, stanzas.before, access->revoked));
    latest = std::max(latest, access->date);
  }
  // An older public key may call a serial retired that has been renewed and revoked again since.
  const bool is_older = stanzas.latest_revision_after < stanzas.latest_revision_before;
  for (const policy::Access* access : stanzas.after) {
    const policy::RangeSet let_in =
        listed_under(access->policy, stanzas.before, revoked)
            .without(is_older ? access->revoked : shut_out_by(*access, access->retired));
    const policy::RangeSet restored = access->restored.later_than(stanzas.latest_revision_before);
    change.unrevoked.insert(let_in.without(restored));
    change.restores = change.restores || let_in.without(restored) != let_in;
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

using JointStanzas = std::vector<const Stanza*>;

// Anyone can choose a label, so the comparison goes by ids.
policy::Node any_of_joint(const JointStanzas& stanzas, bool by_ids) {
  std::vector<policy::Node> ways;
  for (const Stanza* stanza : stanzas) {
    policy::Alternative way;
    for (const Clause& clause : stanza->clauses) {
      way.emplace(by_ids ? to_hex(clause.authority) : clause.label, clause.access.policy);
    }
    ways.push_back(to_tree(way));
  }
  return policy::Node::any_of(std::move(ways));
}

bool is_within(const JointStanzas& narrow, const JointStanzas& wide) {
  return narrow.empty() ||
         (!wide.empty() && is_shown_to_imply(any_of_joint(narrow, true), any_of_joint(wide, true)));
}

bool has_authority(const JointStanzas& stanzas, const Digest& authority) {
  return std::ranges::any_of(
      stanzas, [&](const Stanza* one) { return one->clause_of(authority) != nullptr; });
}

void note_once(std::vector<Digest>& list, const Digest& authority) {
  if (std::ranges::count(list, authority) == 0) list.push_back(authority);
}

// An authority that joins an AND lets nobody in, and one that leaves it shuts nobody out. So an
// authority counts as added, or as dropped, only if its stanzas admit keys that the other file's do
// not.
void find_strangers(const JointStanzas& own, const JointStanzas& other,
                    std::vector<Digest>& found) {
  std::map<Digest, JointStanzas> strangers;
  for (const Stanza* stanza : own) {
    for (const Clause& clause : stanza->clauses) {
      if (!has_authority(other, clause.authority)) strangers[clause.authority].push_back(stanza);
    }
  }
  for (const auto& [authority, stanzas] : strangers) {
    if (!is_within(stanzas, other)) note_once(found, authority);
  }
}

void compare_joint(const JointStanzas& before, JointStanzas after, AccessChange& change) {
  const auto have_same_policies = [](const Stanza* a, const Stanza* b) {
    return a->authorities() == b->authorities() && a->alternative() == b->alternative();
  };
  if (std::is_permutation(before.begin(), before.end(), after.begin(), after.end(),
                          have_same_policies))
    return;
  change.same = change.same_but_for_dates = false;
  find_strangers(after, before, change.added);
  find_strangers(before, after, change.dropped);
  // A stanza of new authorities alone has been reported as added.
  std::erase_if(after, [&](const Stanza* stanza) {
    return std::ranges::none_of(
        stanza->clauses, [&](const Clause& one) { return has_authority(before, one.authority); });
  });
  if (is_within(after, before)) return;
  change.maybe_wider.push_back({any_of_joint(before, false), any_of_joint(after, false)});
}

}  // namespace

AccessChange compare_access(std::span<const Stanza> before, std::span<const Stanza> after) {
  AccessChange change;
  // A header that no key has verified may give one id to two schemes.
  std::map<std::pair<Digest, bool>, OfOneAuthority> authorities;
  JointStanzas joint_before, joint_after;
  const auto take = [&](const Stanza& stanza, bool is_old) {
    if (stanza.is_joint()) (is_old ? joint_before : joint_after).push_back(&stanza);
    for (const Clause& clause : stanza.clauses) {
      OfOneAuthority& own = authorities[{clause.authority, stanza.is_joint()}];
      (is_old ? own.before : own.after).push_back(&clause.access);
      std::uint64_t& latest = is_old ? own.latest_revision_before : own.latest_revision_after;
      latest = std::max(latest, clause.revision);
    }
  };
  for (const Stanza& stanza : before) {
    take(stanza, true);
    if (!stanza.is_known()) authorities[{stanza.unknown_authority, false}].has_unknown = true;
  }
  for (const Stanza& stanza : after) {
    take(stanza, false);
    // Nothing is known of whom it admits.
    if (!stanza.is_known()) change.added.push_back(stanza.unknown_authority);
  }

  change.same = change.same_but_for_dates = change.added.empty();
  for (const auto& [key, stanzas] : authorities) {
    const auto& [authority, is_joint] = key;
    change.same = change.same && are_same(stanzas, true);
    change.same_but_for_dates = change.same_but_for_dates && are_same(stanzas, false);
    if (stanzas.has_unknown || (stanzas.after.empty() && !is_joint))
      change.dropped.push_back(authority);
    if (stanzas.after.empty()) continue;
    if (stanzas.before.empty()) {
      if (!is_joint) change.added.push_back(authority);
      continue;
    }
    compare_revocations(stanzas, change);
    compare_each_pair(stanzas, change);
    if (is_joint) continue;  // its policies are compared together with its partners'
    policy::Node old_policy = any_policy_of(stanzas.before),
                 new_policy = any_policy_of(stanzas.after);
    if (!is_shown_to_imply(new_policy, old_policy)) {
      change.maybe_wider.push_back({std::move(old_policy), std::move(new_policy)});
    }
  }
  compare_joint(joint_before, std::move(joint_after), change);
  return change;
}

}  // namespace cpabe::format
