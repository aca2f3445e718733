#include "ops/recipients.hpp"

#include "base/text.hpp"
#include "format/keys/key_files.hpp"
#include "format/stanza/identities.hpp"
#include "io/input_file.hpp"
#include "ops/fingerprint.hpp"

namespace cpabe::ops {

Recipient::Recipient(format::PublicKey key) : key_(std::move(key)), id_(key_.parameters.id()) {
  wrappers_.add(std::make_unique<format::Wrapper>(key_.parameters));
}

Recipients Recipients::load(const Context& context, Guard& guard, const RecipientRequest& request) {
  const auto& [paths, policies, fingerprints] = request;
  if (policies.size() > 1 && policies.size() != paths.size()) {
    throw Error(Reason::invalid,
                "there are " + std::to_string(policies.size()) + " policies for " +
                    counted(paths.size(), "public key"),
                "give one policy for all, or one for each; join alternatives with 'or'");
  }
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
    if (differs) {
      context.warn(Error(Reason::public_keys_differ,
                         "differs from another public key of the same authority, so the keys that "
                         "either shuts out as revoked or expired stay out",
                         "give only the authority's newest public key")
                       .about(name));
    }
    all_.push_back(std::move(added));
  });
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
    recipient->wrappers_.use([&](format::Wrapper& wrapper) { wrapper.fill(stanza, file_key); },
                             recipient->key_.parameters);
  }
}

}  // namespace cpabe::ops
