#include "files/tree/audience.hpp"

#include "base/text.hpp"
#include "core/fingerprint.hpp"
#include "files/public_keys.hpp"
#include "files/tree/known_authorities.hpp"

namespace cpabe::ops {

Audience::Audience(const Context& context, Guard& guard, const AudienceRequest& request) {
  for (const std::string& path : request.recipients.public_keys) watch(path);
  if (request.rules) {
    load_rules(context, guard, request);
  } else {
    recipients_ = load_recipients(context, guard, request.recipients);
  }
}

void Audience::watch(const std::string& path) {
  const auto status = os::status_of(path);
  if (status && status->is_regular()) sources_.emplace_back(path, *status);
}

bool Audience::has_changed() const {
  return std::ranges::any_of(sources_, [](const auto& source) {
    return !os::is_unchanged(source.second, os::status_of(source.first));
  });
}

void Audience::load_rules(const Context& context, Guard& guard, const AudienceRequest& request) {
  const auto& [given_keys, given_policies, given_fingerprints] = request.recipients;
  watch(request.rules.value());
  tree_ = std::make_unique<Tree>(request.rules.value());
  guard.add_key(tree_->rules_path());
  for (const std::string& path : tree_->public_keys()) watch(path);
  recipients_ = load_recipients(context, guard, {tree_->public_keys(), {}, given_fingerprints});
  for (const Recipient& recipient : recipients_.all()) {
    if (has_fingerprint(recipient.key().parameters, tree_->rules().fingerprints)) continue;
    throw Error(Reason::damaged,
                "it does not list the fingerprint of its public key, " + to_hex(recipient.id()),
                "the public key may have been swapped; get it from the authority again")
        .about(printable(tree_->rules_path()));
  }
  recipients_.tighten_by(context, load_recipients(context, guard, {given_keys, {}}));

  if (!given_policies.empty()) {
    recipients_ = recipients_.with_policies(context, given_policies);
  } else {
    for (const Rule& rule : tree_->rules().list) {
      by_rule_[&rule] =
          rule.skip ? Recipients() : recipients_.with_policies(context, rule.policies);
    }
  }
  is_first_use_ = check_known_authorities(
      context, *tree_, recipients_,
      {request.state_directory, !given_fingerprints.empty(), request.dry_run});
}

Audience::Choice Audience::for_file(const Input& file, Tree::Side side) const {
  if (is_by_rules()) {
    const Rule* const rule = tree_->require_policy(file, side).rule;
    return {by_rule_.at(rule), rule};
  }
  const auto place = tree_ ? tree_->place_of(file, side) : std::nullopt;
  return {recipients_, place ? place->rule : nullptr};
}

PassesOver Audience::passes_over(const Context& context) const {
  if (!tree_) return {};
  return [this, &context](const Input& found) { return tree_->passes_over(context, found); };
}

}  // namespace cpabe::ops
