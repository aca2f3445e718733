#include "core/recipients.hpp"

#include <set>

#include "base/text.hpp"
#include "format/stanza/identities.hpp"
#include "format/stanza/planning.hpp"
#include "format/stanza/stored_stanza.hpp"

namespace cpabe::ops {
namespace {

void require_one_or_each(std::size_t policies, std::size_t keys) {
  if (policies <= 1 || policies == keys) return;
  throw Error(
      Reason::invalid,
      "there are " + std::to_string(policies) + " policies for " + counted(keys, "public key"),
      "give one policy for all, or one for each; join alternatives with 'or'");
}

}  // namespace

Recipient::Recipient(format::PublicKey key, std::string name, Wrappers wrappers)
    : key_(std::move(key)),
      as_given_(key_.state),
      id_(key_.parameters.id()),
      name_(std::move(name)),
      wrappers_(wrappers ? std::move(wrappers) : std::make_shared<Pool<format::Wrapper>>()) {
  wrappers_->add(wrappers_->borrow(key_.parameters));  // making the first checks the parameters
}

// A joint authority that a policy passes over could have been named, but any other cannot be.
void Recipients::refuse_unnamed() const {
  for (const Recipient& recipient : all_) {
    if (recipient.policy_ || recipient.key_.parameters.scheme->is_joint()) continue;
    throw Error(Reason::doubtful_policy,
                "a policy with labels does not name this authority, so none of its keys would open "
                "the file",
                "leave out its public key, or give one policy for each public key")
        .about(recipient.name_);
  }
}

// Authorities of the scheme joint are usually meant to be needed together.
void Recipients::refuse_if_each_suffices(const std::string& origin) const {
  if (a_policy_names_several_) return;
  std::set<std::string> sufficient;
  for (const policy::Alternative& one : alternatives_) sufficient.insert(one.begin()->first);
  for (const Recipient& recipient : all_) {
    const std::string& label = recipient.key_.parameters.label;
    if (recipient.policy_ && labels_.contains(label)) sufficient.insert(label);
  }
  if (sufficient.size() < 2) return;
  const std::string &first = *sufficient.begin(), &last = *sufficient.rbegin();
  throw Error(Reason::doubtful_policy,
              "a key from one of these authorities alone would open the file",
              "write one policy that says what you mean: '" + first + "::A and " + last +
                  "::B' needs both, and '" + first + "::A or " + last + "::B' either")
      .about(origin);
}

void Recipients::add(const Context& context, format::PublicKey key, const std::string& name,
                     std::optional<policy::Node> tree, Wrappers wrappers) {
  const KnownAuthority known = remember(context, key);
  add_fresh(context, known, std::move(key), name, std::move(tree), std::move(wrappers));
}

void Recipients::add_fresh(const Context& context, KnownAuthority known, format::PublicKey key,
                           const std::string& name, std::optional<policy::Node> tree,
                           Wrappers wrappers) {
  if (key.state.is_stale(context.clock)) {
    throw Error(Reason::public_key_stale, "is stale: it was valid until " +
                                              policy::format_date(key.state.valid_until.value()))
        .about(name);
  }
  for (Recipient& earlier : all_) {
    if (earlier.id_ != key.parameters.id()) continue;
    known.shut_out.add(earlier.as_given_);
    // It starts afresh, so that the order of the keys does not matter, but gets one note only.
    Context once = context;
    if (earlier.key_.state.revoked != earlier.as_given_.revoked) once.on_note = {};
    earlier.key_.state = earlier.as_given_;
    tighten_by_memory(once, known, earlier.key_, earlier.name_);
  }
  format::PublishedState as_given = key.state;
  tighten_by_memory(context, known, key, name);
  add_as_it_is(std::move(key), name, std::move(tree), std::move(wrappers));
  all_.back().as_given_ = std::move(as_given);
}

void Recipients::add_as_it_is(format::PublicKey key, const std::string& name,
                              std::optional<policy::Node> tree, Wrappers wrappers) {
  concerning(name, [&] {
    Recipient added(std::move(key), name, std::move(wrappers));
    if (tree) require_declared(added.key_.state.declared, *tree);
    added.policy_ = std::move(tree);

    const format::Parameters& parameters = added.key_.parameters;
    if (parameters.scheme->is_joint() &&
        !labels_.emplace(parameters.label, parameters.letter_case).second &&
        find(added.id_) == nullptr) {
      throw Error(Reason::invalid,
                  "has the label " + in_quotes(parameters.label) +
                      ", and so has another authority, that of " +
                      with_label(parameters.label).name_,
                  "one of them is not the authority that you mean; compare their fingerprints");
    }

    all_.push_back(std::move(added));
  });
}

void Recipients::add_copy(const Context& context, format::PublicKey key, const std::string& name,
                          policy::Node tree) {
  // It is not signed, so nothing is learnt from it.
  KnownAuthority known = recall(context, key.parameters.id());
  if (find(key.parameters.id()) != nullptr) known.shut_out.add(key.state);
  add_fresh(context, std::move(known), std::move(key), name, std::nullopt);
  all_.back().policy_ = std::move(tree);
}

const Recipient* Recipients::find(const Digest& authority) const {
  const auto found = std::ranges::find(all_, authority, &Recipient::id_);
  return found != all_.end() ? &*found : nullptr;
}

const Recipient& Recipients::with_label(const std::string& label) const {
  const auto found = std::ranges::find_if(
      all_, [&](const Recipient& one) { return one.key_.parameters.label == label; });
  if (found == all_.end()) throw std::logic_error("a label without a recipient");
  return *found;
}

bool Recipients::has_policies() const {
  return !alternatives_.empty() ||
         std::ranges::any_of(all_, [](const Recipient& one) { return one.policy_.has_value(); });
}

std::optional<policy::Node> Recipients::policy_alone(std::size_t index) const {
  const Recipient& recipient = all_.at(index);
  std::vector<policy::Node> trees;
  if (recipient.policy_) trees.push_back(*recipient.policy_);
  for (const policy::Alternative& one : alternatives_) {
    if (one.size() == 1 && &with_label(one.begin()->first) == &recipient)
      trees.push_back(one.begin()->second);
  }
  return trees.empty() ? std::nullopt : std::optional(policy::Node::any_of(std::move(trees)));
}

void Recipients::add_alternative(policy::Alternative alternative) {
  const format::Parameters& first = with_label(alternative.begin()->first).key_.parameters;
  for (const auto& [label, tree] : alternative) {
    const Recipient& recipient = with_label(label);
    const CurveInfo* const curve = recipient.key_.parameters.curve;
    if (curve != first.curve) {
      throw Error(Reason::invalid,
                  in_quotes(first.label) + " is on the curve " + std::string(first.curve->name) +
                      " and " + in_quotes(label) + " on " + std::string(curve->name) +
                      ", so no policy can need both at once",
                  "authorities that are to work together must be created with the same curve");
    }
    concerning(recipient.name_,
               [&, &own = tree] { require_declared(recipient.key_.state.declared, own); });
  }
  if (std::ranges::count(alternatives_, alternative) == 0)
    alternatives_.push_back(std::move(alternative));
}

void Recipients::take_policies(const Context& context, std::span<const PolicyText> policies) {
  require_one_or_each(policies.size(), all_.size());
  alternatives_.clear();
  a_policy_names_several_ = false;
  for (Recipient& recipient : all_) recipient.policy_.reset();
  for (std::size_t i = 0; i < all_.size(); ++i) {
    const PolicyText& text = policies[policies.size() == 1 ? 0 : i];
    const format::PublicKey& key = all_[i].key_;
    const auto is_declared = [&](const policy::Leaf& leaf) {
      const format::PublicKey& own = leaf.authority.empty() ? key : with_label(leaf.authority).key_;
      return declares(own.state.declared, leaf.attribute());
    };
    policy::Node tree =
        text.parse_across(context, key.parameters.letter_case, is_declared, labels_);
    if (!has_labels(tree)) {
      concerning(text.origin.empty() ? all_[i].name_ : text.origin,
                 [&] { require_declared(key.state.declared, tree); });
      concerning(text.origin, [&] {
        format::split_policy(*key.parameters.scheme, tree);
      });  // throws for what the scheme lacks
      all_[i].policy_ = std::move(tree);
      continue;
    }
    std::set<std::string> named;
    concerning(text.origin, [&] {
      for (policy::Alternative& one : alternatives_of(tree, format::max_stanzas)) {
        for (const auto& clause : one) named.insert(clause.first);
        add_alternative(std::move(one));
      }
    });
    if (named.size() > 1) a_policy_names_several_ = true;
    if (policies.size() == 1) return;
  }
}

Recipients Recipients::with_policies(const Context& context,
                                     std::span<const PolicyText> policies) const {
  Recipients result = *this;
  result.take_policies(context, policies);
  result.refuse_if_each_suffices(policies.front().origin);
  return result;
}

void Recipients::require_partners(std::span<const format::Stanza> stanzas) const {
  const auto is_here = [&](const format::Clause& clause) {
    return find(clause.authority) != nullptr;
  };
  for (const format::Stanza& stanza : stanzas) {
    const auto missing = std::ranges::find_if_not(stanza.clauses, is_here);
    if (missing == stanza.clauses.end() || std::ranges::none_of(stanza.clauses, is_here)) continue;
    throw Error(Reason::invalid,
                "its policy needs the public key of " + in_quotes(missing->label) +
                    " too, whose fingerprint is " + to_hex(missing->authority),
                "give the public key of each authority that the policy names");
  }
}

Recipients Recipients::with_policies_of(std::span<const format::Stanza> stanzas) const {
  Recipients result;
  result.labels_ = labels_;
  for (const format::Stanza& stanza : stanzas) {
    const auto is_here = [&](const format::Clause& clause) {
      const Recipient* const recipient = find(clause.authority);
      return recipient != nullptr && recipient->key_.parameters.label == clause.label;
    };
    if (!stanza.is_known() || !std::ranges::all_of(stanza.clauses, is_here)) continue;
    for (const format::Clause& clause : stanza.clauses) {
      result.all_.emplace_back(*find(clause.authority)).policy_ =
          stanza.is_joint() ? std::nullopt : std::optional(clause.access.policy);
    }
    if (stanza.is_joint()) result.alternatives_.push_back(stanza.alternative());
  }
  return result;
}

void Recipients::tighten_by(const Context& context, const Recipients& others) {
  for (Recipient& own : all_) {
    const Recipient* const other = others.find(own.id_);
    if (other == nullptr) continue;
    KnownAuthority both{ShutOut(own.key_.state)};
    both.shut_out.add(other->key_.state);
    tighten_by_memory(context, both, own.key_, own.name_);
  }
}

void Recipients::require_secure(std::span<const format::Stanza> replaced) const {
  for (const Recipient& recipient : all_) {
    const CurveInfo& curve = *recipient.key_.parameters.curve;
    const auto has_it = [&](const format::Stanza& old) {
      return old.clause_of(recipient.id_) != nullptr;
    };
    if (!curve.is_insecure() || std::ranges::any_of(replaced, has_it)) continue;
    throw Error(
        Reason::insecure_authority,
        "is on the curve " + std::string(curve.name) + ", which gives at most 80 bits of security",
        "encrypt real secrets to an authority on the default curve")
        .about(recipient.name_);
  }
}

void Recipients::tighten_by(std::span<const format::Stanza> stanzas) {
  for (const format::Stanza& stanza : stanzas) {
    for (Recipient& own : all_) {
      const format::Clause* const clause = stanza.clause_of(own.id_);
      if (clause == nullptr) continue;
      format::PublishedState& state = own.key_.state;
      const policy::RangeSet listed =
          clause->access.revoked.without(state.restored.later_than(clause->revision));
      if (!listed.without(state.revoked).empty())
        state.revision = std::max(state.revision, clause->revision);
      state.revoked.insert(listed);
      // A serial that this public key has retired may have been renewed and revoked again since.
      state.retired = state.retired.only(listed.complement());
      state.unlisted = state.unlisted.without(listed);
      state.expiry = state.expiry || clause->access.date;
      state.date = std::max(state.date, clause->access.date.value_or(state.date));
    }
  }
}

std::vector<format::Stanza> Recipients::plan(const Context& context,
                                             format::Container container) const {
  std::vector<format::Stanza> stanzas;
  for (const Recipient& recipient : all_) {
    if (!recipient.policy_ && !alternatives_.empty()) continue;
    std::ranges::move(
        plan_stanzas(recipient.key_, recipient.policy_.value(), context.clock, container),
        std::back_inserter(stanzas));
  }
  for (const policy::Alternative& one : alternatives_)
    stanzas.push_back(plan(context, one, container));
  return stanzas;
}

format::Stanza Recipients::plan(const Context& context, const policy::Alternative& alternative,
                                format::Container container) const {
  std::vector<format::Clause> clauses;
  for (const auto& [label, tree] : alternative)
    clauses.push_back(plan_clause(with_label(label).key_, tree, context.clock));
  return format::Stanza::blank(with_label(alternative.begin()->first).key_.parameters,
                               std::move(clauses), container);
}

void Recipients::fill(std::span<format::Stanza> stanzas, const Secret& file_key) const {
  for (format::Stanza& stanza : stanzas) {
    std::vector<std::pair<const Recipient*, std::unique_ptr<format::Wrapper>>> borrowed;
    std::vector<format::Wrapper*> wrappers;
    for (const format::Clause& clause : stanza.clauses) {
      const Recipient* const recipient = find(clause.authority);
      if (recipient == nullptr) throw std::logic_error("a stanza without a recipient");
      borrowed.emplace_back(recipient, recipient->wrappers_->borrow(recipient->key_.parameters));
      wrappers.push_back(borrowed.back().second.get());
    }
    wrap(stanza, wrappers, file_key);
    for (auto& [recipient, wrapper] : borrowed) recipient->wrappers_->add(std::move(wrapper));
  }
}

}  // namespace cpabe::ops
