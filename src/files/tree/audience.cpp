#include "files/tree/audience.hpp"

#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "files/loading.hpp"
#include "files/tree/authorities.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {

EncryptOptions Audience::Choice::form(EncryptOptions given) const {
  const Rule* const rule = place ? place->rule() : nullptr;
  if (rule == nullptr) return given;
  if (!given.compression_level) given.compression_level = rule->compression_level;
  given.armor = given.armor || rule->armor;
  given.pad = given.pad || rule->pad;
  return given;
}

Audience::Audience(const Context& context, Guard& guard, AudienceRequest request)
    : context_(context),
      guard_(guard),
      request_(std::move(request)),
      follows_rules_(request_.rules || request_.recipients.public_keys.empty() || !has_policy()),
      trees_(request_.rules) {
  if (request_.rules) trees_.working();
  if (!follows_rules_ || !request_.is_default_key) given();
}

const Recipients& Audience::given() {
  if (given_) return *given_;
  RecipientRequest own = request_.recipients;
  if (follows_rules_) own.policies.clear();
  return given_.emplace(load_recipients(context_, guard_, own));
}

PassesOver Audience::passes_over() {
  return follows_rules_ ? std::bind_front(&Trees::passes_over, &trees_) : PassesOver();
}

void Audience::prepare(const Strings& paths, Side side) {
  if (!follows_rules_) return;
  bool may_have_rules = false;
  for (const std::string& path : paths) {
    const Input file{path, os::status_of(path)};
    const std::vector<Place> places = trees_.places_of(file, side);
    if (!places.empty()) of_tree(*places[0].tree);
    may_have_rules = may_have_rules || !places.empty() || os::is_directory(path);
  }
  if (!may_have_rules && trees_.working() == nullptr) outside_trees({});
}

void Audience::load(const Tree& tree, OfTree& loaded) {
  Recipients& recipients = loaded.recipients;
  recipients = load_public_keys(context_, guard_, tree, request_.recipients.fingerprints);
  if (!request_.is_default_key || os::is_regular_file(request_.recipients.public_keys.at(0))) {
    for (const Recipient& other : given().all()) {
      if (request_.is_default_key || recipients.find(other.id()) != nullptr) continue;
      throw Error(Reason::not_of_rules,
                  "the rules do not name the authority of that public key, " + to_hex(other.id()));
    }
    recipients.tighten_by(context_, given());
  }
  if (has_policy()) {
    recipients = recipients.with_policies(context_, request_.recipients.policies);
  } else {
    for (const Rule& rule : tree.rules().list) {
      if (!rule.skip) loaded.by_rule[&rule] = recipients.with_policies(context_, rule.policies);
    }
  }
  check_pin_of(context_, trees_, tree, recipients, request_.recipients.fingerprints);
  loaded.survey.emplace(context_, trees_, tree, [this, &tree](const Rule& rule, const Rule& than) {
    const auto [known, is_new] = wider_.try_emplace({&rule, &than});
    if (is_new)
      known->second = excess_over(access_of(tree, than), access_of(tree, rule)).has_value();
    return known->second;
  });
}

Audience::OfTree& Audience::of_tree(const Tree& tree) {
  const auto [found, is_new] = of_trees_.try_emplace(&tree);
  try {
    if (is_new) load(tree, found->second);
  } catch (const Error& error) {
    found->second.fault = error;
  }
  if (const auto& fault = found->second.fault) throw Error(*fault);
  return found->second;
}

const Recipients& Audience::outside_trees(const Input& file) {
  const bool has_key = !request_.recipients.public_keys.empty(),
             is_stream = os::Path(file.path).is_stream();
  if (!follows_rules_ || (has_key && !request_.rules && !request_.needs_policy)) return given();
  const Tree* const working = trees_.working();
  if (working == nullptr) {
    throw has_key ? Error(Reason::no_policy, "no policy is given")
                  : Error(Reason::no_public_key, "no public key is given");
  }
  if (has_policy() || (is_stream && !request_.needs_policy)) return of_tree(*working).recipients;
  const std::string rules = printable(working->rules_path());
  throw Error(Reason::outside_rules, is_stream
                                         ? "has no path, so no rule of " + rules + " matches it"
                                         : "lies outside the directory of " + rules);
}

Audience::Choice Audience::for_file(const Input& file, Side side) {
  const std::lock_guard lock(mutex_);
  std::optional<Place> place = follows_rules_ ? trees_.place_of(file, side) : std::nullopt;
  if (!place) return {outside_trees(file)};
  OfTree& own = of_tree(*place->tree);
  if (has_policy()) return {own.recipients, place};
  const Rule& rule = place->require_policy();
  own.survey.value().check_file(place->relative);
  return {own.by_rule.at(&rule), place, true};
}

Audience::Choice Audience::for_stream(const Input& output) {
  const std::lock_guard lock(mutex_);
  const Tree* const working =
      follows_rules_ && !io::OutputFile::is_direct(output.path) ? trees_.working() : nullptr;
  const auto place = working != nullptr ? trees_.place_of(output, Side::encrypted) : std::nullopt;
  if (place && os::path_below(working->real_root(), place->tree->real_root()))
    return for_file(output, Side::encrypted);
  return {outside_trees({"-"})};
}

Audience::Choice Audience::for_own_policies(const Input& file) {
  const std::lock_guard lock(mutex_);
  const auto place = follows_rules_ ? trees_.place_of(file, Side::encrypted) : std::nullopt;
  return {place ? of_tree(*place->tree).recipients : outside_trees({"-"}), place};
}

// Nothing is encrypted to these, so they need be neither fresh nor pinned.
const Recipients& Audience::public_keys_of(const Tree& tree) {
  if (const auto known = compared_.find(&tree); known != compared_.end()) return known->second;
  Recipients recipients;
  for (const std::string& path : tree.public_keys()) {
    if (!os::is_regular_file(path))
      throw Error(Reason::system,
                  "its public key " + in_quotes(path) + " is missing, or is no regular file",
                  "put it there, or write outside that tree")
          .about(printable(tree.rules_path()));
    recipients.add_as_it_is(load_public_key(path), printable(path), std::nullopt);
  }
  return compared_[&tree] = std::move(recipients);
}

const std::vector<format::Stanza>& Audience::access_of(const Tree& tree, const Rule& rule) {
  const std::lock_guard lock(mutex_);
  if (const auto known = access_of_rules_.find(&rule); known != access_of_rules_.end())
    return known->second;
  return access_of_rules_[&rule] = join_identities(
             public_keys_of(tree).with_policies(context_, rule.policies).plan(context_));
}

// Storage can plant a public key, but only its own authority can sign what it shuts out.
Audience::Choice Audience::toward(const Input& output, const Choice& choice) {
  const std::lock_guard lock(mutex_);
  std::vector<const Tree*> others;
  try {
    for (const Place& place : trees_.places_of(output, Side::encrypted)) {
      if (choice.place && choice.place->tree == place.tree) continue;
      public_keys_of(*place.tree);
      others.push_back(place.tree);
    }
  } catch (const Error&) {
    // Nothing is learnt from such a tree, and `check_destination` says what is wrong with it.
  }
  const Recipients* recipients = &choice.recipients;
  for (const Tree* const tree : others) {
    const std::pair both(recipients, tree);
    if (!tightened_.contains(both)) {
      Recipients stricter = *recipients;
      for (const Recipient& one : public_keys_of(*tree).all()) {
        if (stricter.find(one.id()) != nullptr) remember(context_, one.key());
      }
      stricter.tighten_by(context_, public_keys_of(*tree));
      tightened_.emplace(both, std::move(stricter));
    }
    recipients = &tightened_.at(both);
  }
  return {*recipients, choice.place, choice.by_rule};
}

void Audience::check_revocations(const Input& file, const Input& output,
                                 std::span<const format::Stanza> access) {
  const std::lock_guard lock(mutex_);
  const auto place = follows_rules_ ? trees_.place_of(file, Side::encrypted) : std::nullopt;
  if (!place && !given_) return;
  const Choice choice{place ? of_tree(*place->tree).recipients : given(), place};
  const Recipients own = toward(output, choice).recipients.with_policies_of(access);
  if (!compare_access(access, join_identities(own.plan(context_))).revokes_more) return;
  throw Error(Reason::system, "is not copied, because a revoked key may open it",
              "rewrap it first, or move it away if it is not to be shared");
}

void Audience::check_destination(const Input& output, std::span<const format::Stanza> access,
                                 const Rule* chosen) {
  if (request_.allow_wider) return;
  for (const Place& place : trees_.places_of(output, Side::encrypted)) {
    for (const Rule* const rule : place.rules) {
      if (rule->skip || rule == chosen) continue;
      const auto excess = excess_over(access_of(*place.tree, *rule), access);
      if (!excess) continue;
      throw Error(Reason::wider_than_rule,
                  "its path has the rule on line " + std::to_string(rule->line) + " of " +
                      printable(place.tree->rules_path()) + ", and " + *excess)
          .about(printable(output.path));
    }
  }
}

void Audience::check_new_file(const Choice& choice) {
  if (!choice.by_rule) return;
  const std::lock_guard lock(mutex_);
  const Place& place = choice.place.value();
  of_tree(*place.tree).survey.value().check_new_file(*place.rule());
}

void Audience::check_patterns(const Tree& tree) {
  const std::lock_guard lock(mutex_);
  OfTree& own = of_tree(tree);
  if (std::exchange(own.has_checked_patterns, true)) return;
  for (const std::string& line : own.survey.value().check_all()) context_.note(line);
}

}  // namespace cpabe::ops
