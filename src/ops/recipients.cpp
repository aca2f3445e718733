#include "ops/recipients.hpp"

#include "base/text.hpp"
#include "format/keys/key_files.hpp"
#include "format/stanza/identities.hpp"
#include "io/input_file.hpp"
#include "ops/fingerprint.hpp"

namespace cpabe::ops {
namespace {

void require_one_or_each(std::size_t policies, std::size_t keys) {
  if (policies <= 1 || policies == keys) return;
  throw Error(
      Reason::invalid,
      "there are " + std::to_string(policies) + " policies for " + counted(keys, "public key"),
      "give one policy for all, or one for each; join alternatives with 'or'");
}

Error stricter_key_holds() {
  return {Reason::public_keys_differ,
          "differs from another public key of the same authority, so the keys that either shuts "
          "out as revoked or expired stay out",
          "give only the authority's newest public key"};
}

}  // namespace

Recipient::Recipient(format::PublicKey key) : key_(std::move(key)), id_(key_.parameters.id()) {
  wrappers_->add(std::make_unique<format::Wrapper>(key_.parameters));
}

Recipients Recipients::load(const Context& context, Guard& guard, const RecipientRequest& request) {
  const auto& [paths, policies, fingerprints] = request;
  require_one_or_each(policies.size(), paths.size());
  Recipients recipients;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    guard.add_key(paths[i]);
    format::PublicKey key = format::load_public_key(paths[i]);
    const std::string name = io::InputFile::shown(paths[i]);
    concerning(name, [&] { require_fingerprint(key.parameters, request.fingerprints); });
    std::optional<policy::Node> tree;
    if (!policies.empty()) {
      tree = policies[policies.size() == 1 ? 0 : i].parse(context, key.parameters.letter_case,
                                                          key.state.declared);
    }
    recipients.add(context, std::move(key), name, std::move(tree));
  }
  return recipients;
}

void Recipients::add(const Context& context, format::PublicKey key, const std::string& name,
                     std::optional<policy::Node> tree) {
  concerning(name, [&] {
    if (key.state.is_stale(context.clock)) {
      throw Error(Reason::public_key_stale, "is stale: it was valid until " +
                                                policy::format_date(key.state.valid_until.value()));
    }
    Recipient added(std::move(key));
    if (tree) require_declared(added.key_.state.declared, *tree);
    added.policy_ = std::move(tree);

    bool differs = false;
    for (Recipient& earlier : all_) {
      if (earlier.id_ != added.id_) continue;
      differs = earlier.key_.state.tighten_by(added.key_.state) || differs;
      differs = added.key_.state.tighten_by(earlier.key_.state) || differs;
    }
    if (differs) context.warn(stricter_key_holds().about(name));
    all_.push_back(std::move(added));
  });
}

Recipients Recipients::with_policies(const Context& context,
                                     std::span<const PolicyText> policies) const {
  require_one_or_each(policies.size(), all_.size());
  Recipients result = *this;
  for (std::size_t i = 0; i < all_.size(); ++i) {
    const PolicyText& text = policies[policies.size() == 1 ? 0 : i];
    const format::PublicKey& key = all_[i].key_;
    policy::Node tree = text.parse(context, key.parameters.letter_case, key.state.declared);
    concerning(text.origin, [&] {
      require_declared(key.state.declared, tree);
      format::split_policy(*key.parameters.scheme, tree);  // throws for what the scheme lacks
    });
    result.all_[i].policy_ = std::move(tree);
  }
  return result;
}

Recipients Recipients::with_policies_of(std::span<const format::Stanza> stanzas) const {
  Recipients result;
  for (const format::Stanza& stanza : stanzas) {
    const auto recipient = std::ranges::find(all_, stanza.authority, &Recipient::id_);
    if (recipient == all_.end() || !stanza.access) continue;
    result.all_.emplace_back(*recipient).policy_ = stanza.access->policy;
  }
  return result;
}

void Recipients::tighten_by(const Context& context, const Recipients& others) {
  bool differs = false;
  for (const Recipient& other : others.all_) {
    if (std::ranges::count(all_, other.id_, &Recipient::id_) == 0) {
      throw Error(Reason::not_of_rules,
                  "the rules do not name the authority of that public key, " + to_hex(other.id_));
    }
    for (Recipient& own : all_) {
      if (own.id_ != other.id_) continue;
      differs = format::PublishedState(other.key_.state).tighten_by(own.key_.state) || differs;
      differs = own.key_.state.tighten_by(other.key_.state) || differs;
    }
  }
  if (differs) context.warn(stricter_key_holds().about("the rules' public key"));
}

void Recipients::tighten_by(std::span<const format::Stanza> stanzas) {
  for (const format::Stanza& stanza : stanzas) {
    for (Recipient& own : all_) {
      if (own.id_ != stanza.authority || !stanza.access) continue;
      format::PublishedState& state = own.key_.state;
      state.revoked.insert(stanza.access->revoked);
      state.revision = std::max(state.revision, stanza.revision);
      state.expiry = state.expiry || stanza.access->date;
      state.date = std::max(state.date, stanza.access->date.value_or(state.date));
    }
  }
}

std::vector<format::Stanza> Recipients::plan(const Context& context,
                                             format::Container container) const {
  std::vector<format::Stanza> stanzas;
  for (const Recipient& recipient : all_) {
    std::ranges::move(
        plan_stanzas(recipient.key_, recipient.policy_.value(), context.clock, container),
        std::back_inserter(stanzas));
  }
  return stanzas;
}

void Recipients::fill(std::span<format::Stanza> stanzas, const Secret& file_key) const {
  for (format::Stanza& stanza : stanzas) {
    const auto recipient = std::find_if(all_.begin(), all_.end(), [&](const Recipient& one) {
      return one.id_ == stanza.authority;
    });
    if (recipient == all_.end()) throw std::logic_error("a stanza without a recipient");
    recipient->wrappers_->use([&](format::Wrapper& wrapper) { wrapper.fill(stanza, file_key); },
                              recipient->key_.parameters);
  }
}

}  // namespace cpabe::ops
