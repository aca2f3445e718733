#include "files/replacement.hpp"

#include "base/text.hpp"
#include "files/peek.hpp"
#include "format/container/ciphertext.hpp"
#include "format/file_kind.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

std::string readmitted_in_words(const format::AccessChange& change) {
  if (change.unrevoked.empty()) return "expired keys back in";
  return "revoked keys back in (serial " + to_string(change.unrevoked) + ")" +
         (change.expiry_undone ? ", and expired ones" : "");
}

std::string quoted(const policy::Node& tree) {
  constexpr std::size_t longest = 300;
  return in_quotes(to_string(tree), longest);
}

std::string widening_in_words(const format::AccessChange::Policies& policies) {
  return "its policy may widen, from " + quoted(policies.before) + " to " + quoted(policies.after);
}

std::string addition_in_words(const Digest& authority) {
  return "access widens: keys from another authority will open it, namely " + to_hex(authority);
}

void refuse_widening(const ReplacementRule& rule, const format::AccessChange& change) {
  if (rule.allow_wider || (change.added.empty() && change.maybe_wider.empty())) return;
  throw Error(Reason::widening_refused,
              "is left as it is, because " + (change.added.empty()
                                                  ? widening_in_words(change.maybe_wider[0])
                                                  : addition_in_words(change.added[0])));
}

void refuse_under_rules(const ReplacementRule& rule, const format::AccessChange& change) {
  if (change.readmits()) {
    throw Error(Reason::rules_would_readmit,
                "replacing it with this public key would let " + readmitted_in_words(change));
  }
  if (!rule.force && !change.dropped.empty()) {
    throw Error(Reason::rules_would_drop,
                "replacing it would drop the authority " + to_hex(change.dropped[0]));
  }
  refuse_widening(rule, change);
}

void refuse_what_is_not_allowed(const ReplacementRule& rule, const format::AccessChange& change) {
  if (rule.by_rules) return refuse_under_rules(rule, change);
  if (rule.is_unwatched) refuse_widening(rule, change);
  if (rule.force || rule.how == Replacing::whatever_is_there) return;
  const bool rewrapping = rule.how == Replacing::by_rewrapping;
  if (change.readmits()) {
    throw Error(rewrapping ? Reason::readmitting_refused : Reason::update_would_readmit,
                std::string(rewrapping ? "rewrapping" : "updating") +
                    " it with this public key would let " + readmitted_in_words(change));
  }
  if (rewrapping && !change.dropped.empty()) {
    throw Error(Reason::dropping_refused,
                "rewrapping would drop the authority " + to_hex(change.dropped[0]));
  }
}

std::vector<Error> warnings_of(const ReplacementRule& rule, const format::AccessChange& change) {
  std::vector<Error> warnings;
  if (!rule.force) {
    if (change.readmits()) {
      warnings.emplace_back(Reason::shut_out_keys_readmitted,
                            "replacing it lets " + readmitted_in_words(change));
    }
    for (const Digest& authority : change.dropped) {
      warnings.emplace_back(Reason::authority_dropped,
                            "replacing it drops the authority " + to_hex(authority));
    }
  }
  if (rule.allow_wider) return warnings;
  for (const auto& policies : change.maybe_wider) {
    warnings.emplace_back(Reason::policy_widened, widening_in_words(policies));
  }
  for (const Digest& authority : change.added) {
    warnings.emplace_back(Reason::authority_added, addition_in_words(authority));
  }
  return warnings;
}

void act_on_change(const Context& context, const ReplacementRule& rule, const FileResult& result) {
  const format::AccessChange& change = result.change.value();
  const std::string name = printable(result.output);
  concerning(name, [&] { refuse_what_is_not_allowed(rule, change); });
  for (const Error& warning : warnings_of(rule, change)) context.warn(warning.about(name));
}

}  // namespace

void check_access_change(const Context& context, const ReplacementRule& rule, FileResult& result) {
  result.change = compare_access(result.old_access, result.new_access);
  act_on_change(context, rule, result);
}

void check_move_from_old_toolkit(const Context& context, const ReplacementRule& rule,
                                 const policy::Node& claimed, FileResult& result) {
  result.old_policy = to_string(claimed);
  // The authority changes by design, so the old policy is compared as if it were the new one's.
  std::vector<format::Stanza> as_claimed = result.new_access;
  for (format::Stanza& stanza : as_claimed) {
    for (format::Clause& clause : stanza.clauses) clause.access.policy = claimed;
  }
  result.change = compare_access(as_claimed, result.new_access);
  act_on_change(context, rule, result);
}

void refuse_if_wider_than_rule(std::span<const format::Stanza> file,
                               std::span<const format::Stanza> rule) {
  const format::AccessChange change = compare_access(rule, file);
  if (!change.added.empty()) {
    throw Error(Reason::wider_than_rule,
                "opens for an authority that the rules do not name, " + to_hex(change.added[0]));
  }
  if (change.maybe_wider.empty()) return;
  throw Error(Reason::wider_than_rule, "its policy " + quoted(change.maybe_wider[0].after) +
                                           " may be wider than its rule's, " +
                                           quoted(change.maybe_wider[0].before));
}

void refuse_unless_same_policies(std::span<const format::Stanza> ours,
                                 std::span<const format::Stanza> other, const std::string& name) {
  const format::AccessChange there = compare_access(ours, other),
                             back = compare_access(other, ours);
  if (!there.added.empty() || !back.added.empty()) {
    throw Error(Reason::merge_refused, "is not merged, because " + name + " has other authorities");
  }
  if (there.maybe_wider.empty() && back.maybe_wider.empty()) return;
  const bool is_wider = !there.maybe_wider.empty();
  const auto& [before, after] = (is_wider ? there : back).maybe_wider[0];
  throw Error(Reason::merge_refused, "is not merged, because " + name + " has the policy " +
                                         quoted(is_wider ? after : before) + ", and ours has " +
                                         quoted(is_wider ? before : after));
}

void OldOutput::check(const Context& context, FileResult& result) {
  const auto now = os::status_of(path_);
  if (os::is_unchanged(std::exchange(seen_, now), now) || !now) return;
  result.old_access.clear();
  result.change.reset();
  const std::string name = printable(path_.text());
  const auto entry = os::link_status_of(path_);
  const bool is_link = entry && entry->is_link();
  // A path in a tree follows no link, but whoever opens that name does.
  const os::Path followed = is_link ? os::Path(path_.text()) : path_;
  if (const auto old = peek_header(followed)) {
    result.old_access = join_identities(old->header.stanzas);
    check_access_change(context, rule_, result);
    if (is_link || now->links > 1) {
      context.warn(Error(Reason::other_hard_link,
                         is_link
                             ? "is a symbolic link; it is replaced, and its target stays as it is"
                             : "has another hard link, under which the old file stays as it is")
                       .about(name));
    }
    return;
  }
  if (rule_.by_rules && rule_.how == Replacing::by_update && now->size > 0) {
    throw Error(
        Reason::output_edited,
        "is left as it is, because its header cannot be read and it may hold newer contents")
        .about(name);
  }
  const format::FileKind kind = identify_file(followed);
  if (is_ciphertext(kind) || kind == format::FileKind::damaged ||
      (rule_.how == Replacing::by_update && now->size > 0)) {
    context.warn(Error(Reason::access_unknown,
                       "its header cannot be read, so the new file may open for keys that the old "
                       "one shut out",
                       "check that the policy is right, and that the public key is the newest")
                     .about(name));
  }
}

}  // namespace cpabe::ops
