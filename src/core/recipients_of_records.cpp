// What Recipients does for records: each has a policy of its own, and many are made at once.
#include "core/recipients.hpp"
#include "format/stanza/identities.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "policy/limits.hpp"

namespace cpabe::ops {
namespace {

// Trees are joined, and never texts: in "(BOUND) and (OWN)", an OWN of "a) or (b" would escape.
policy::Node both_of(policy::Node bound, policy::Node own) {
  std::vector<policy::Node> children;
  join(children, std::move(bound), policy::Gate::all);
  join(children, std::move(own), policy::Gate::all);
  policy::Node tree = policy::Node::all_of(std::move(children));
  if (nesting_of(tree) <= policy::max_nesting && !has_too_many_idle_gates(tree)) return tree;
  throw Error(Reason::invalid, "the two policies together are nested too deeply",
              "write the policy with fewer brackets inside each other");
}

}  // namespace

std::vector<policy::Node> Recipients::ways_by_label() const {
  std::vector<policy::Node> ways;
  for (const policy::Alternative& one : alternatives_) ways.push_back(to_tree(one));
  for (const Recipient& recipient : all_) {
    const std::string& label = recipient.key_.parameters.label;
    if (recipient.policy_ && !label.empty())
      ways.push_back(with_authority(*recipient.policy_, label));
  }
  return ways;
}

Recipients Recipients::narrowed_by(const Context& context, const PolicyText& policy) const {
  if (!has_policies()) return with_policies(context, {&policy, 1});
  Recipients result = *this;
  result.take_policies(context, {&policy, 1});
  // Where either names authorities by label, the two are joined in that form.
  const bool by_label = !alternatives_.empty() || !result.alternatives_.empty();
  std::vector<policy::Node> bounds, owns;
  if (by_label) {
    bounds = ways_by_label();
    owns = result.ways_by_label();
    result.alternatives_.clear();
  }
  for (std::size_t i = 0; i < all_.size(); ++i) {
    const format::Parameters& parameters = all_[i].key_.parameters;
    const std::optional<policy::Node>& bound = all_[i].policy_;
    std::optional<policy::Node> own = std::exchange(result.all_[i].policy_, std::nullopt);
    if (!bound || !own || (by_label && !parameters.label.empty())) continue;
    // It throws for a scheme that has no `and`.
    format::split_policy(*parameters.scheme,
                         result.all_[i].policy_.emplace(both_of(*bound, std::move(*own))));
  }
  if (!by_label) return result;
  const policy::Node tree =
      both_of(policy::Node::any_of(std::move(bounds)), policy::Node::any_of(std::move(owns)));
  for (policy::Alternative& one : alternatives_of(tree, format::max_stanzas)) {
    result.add_alternative(std::move(one));
  }
  return result;
}

void Recipients::fill_each(std::span<const Unfilled> files) {
  struct Batch {
    const Recipient* recipient;
    std::vector<format::StanzaToWrap> stanzas = {};
  };
  std::map<const Pool<format::Wrapper>*, Batch> batches;
  for (const auto& [recipients, stanzas, file_key, is_filled] : files) {
    for (format::Stanza& stanza : stanzas) {
      const Recipient* const recipient = recipients.find(stanza.clauses.at(0).authority);
      if (recipient == nullptr || stanza.is_joint()) {
        recipients.fill({&stanza, 1}, file_key);
        continue;
      }
      Batch& batch =
          batches.try_emplace(recipient->wrappers_.get(), Batch{recipient}).first->second;
      batch.stanzas.push_back({stanza, file_key});
    }
  }
  for (const auto& entry : batches) {
    const Batch& batch = entry.second;
    batch.recipient->wrappers_->use(
        [&](format::Wrapper& wrapper) { wrap_each(batch.stanzas, wrapper); },
        batch.recipient->key_.parameters);
  }
  for (const Unfilled& file : files) file.is_filled = true;
}

}  // namespace cpabe::ops
