#include "ops/rewrap.hpp"

#include "base/text.hpp"
#include "format/stanza/identities.hpp"
#include "policy/parser.hpp"

namespace cpabe::format {

bool same_access(std::span<const Stanza> a, std::span<const Stanza> b, bool compare_dates) {
  return std::is_permutation(
      a.begin(), a.end(), b.begin(), b.end(), [&](const Stanza& x, const Stanza& y) {
        if (x.authority != y.authority || !x.access || !y.access) return false;
        if (compare_dates) return *x.access == *y.access;
        return x.access->policy == y.access->policy && x.access->revoked == y.access->revoked &&
               x.access->date.has_value() == y.access->date.has_value();
      });
}

Rewrapping::Rewrapping(CiphertextReader& file, Keyring& keys, const RewrapRequest& request)
    : file_(file),
      request_(request),
      old_(file.header().contents()),
      opened_(keys.open(file.header())),
      before_(join_identities(old_.stanzas)) {
  const auto selected = [&](const Stanza& stanza) {
    return is_selected(stanza, opened_.parameters.letter_case);
  };
  if (std::none_of(before_.begin(), before_.end(), selected)) {
    verdict_ = Verdict::other_policy;
    return;
  }
  for (std::size_t i = 0; i < request.recipients.size(); ++i) {
    for (policy::Node& tree : policies_for(i)) {
      request.recipients[i].plan(std::move(tree), stanzas_);
    }
  }
  if (!request.force) refuse_to_weaken();
  if (!request.rekey && same_access(old_.stanzas, stanzas_, true)) verdict_ = Verdict::up_to_date;
}

bool Rewrapping::is_selected(const Stanza& stanza, policy::Case letter_case) const {
  if (!request_.only_from) return true;
  if (!stanza.access) return false;
  return is_stored_as(*abe::find_scheme(stanza.scheme),
                      policy::parse(*request_.only_from, letter_case).tree, stanza.access->policy);
}

std::vector<policy::Node> Rewrapping::policies_for(std::size_t recipient) const {
  const Recipient& target = request_.recipients[recipient];
  const auto earlier = request_.recipients.first(recipient);
  const bool named_before =
      std::any_of(earlier.begin(), earlier.end(),
                  [&](const Recipient& other) { return other.id() == target.id(); });

  // A new policy takes the place of those that --from selects, and the others stay.
  std::vector<policy::Node> trees;
  bool is_new = true, replaces = false;
  for (const Stanza& stanza : before_) {
    if (!stanza.access || stanza.authority != target.id()) continue;
    is_new = false;
    if (!request_.policies.empty() && is_selected(stanza, target.key().parameters.letter_case)) {
      replaces = true;
    } else if (!named_before) {
      trees.push_back(stanza.access->policy);
    }
  }
  if (!request_.policies.empty() && (replaces || is_new)) {
    trees.push_back(request_.policies.at(recipient));
  }
  if (!trees.empty() || named_before) return trees;

  // An authority that is new to the file takes its policy, if that has one meaning.
  const policy::Node& tree =
      (before_.size() == 1 ? before_[0] : opened_.stanza).access.value().policy;
  const bool several = std::any_of(before_.begin(), before_.end(), [&](const Stanza& stanza) {
    return !stanza.access || stanza.access->policy != tree;
  });
  if (several || opened_.parameters.letter_case != target.key().parameters.letter_case) {
    throw Error(Failure::usage,
                several ? "it has several policies, so it is not clear which the new authority gets"
                        : "its authority and the new one treat letter case differently",
                "give the policy with -p");
  }
  require_declared(target.key().state.declared, tree);
  return {tree};
}

void Rewrapping::refuse_to_weaken() const {
  for (const Stanza& before : before_) {
    bool kept = false;
    for (const Stanza& stanza : stanzas_) {
      if (!before.access || stanza.authority != before.authority) continue;
      kept = true;
      const policy::Access& after = stanza.access.value();
      const policy::RangeSet readmitted = before.access->revoked.without(after.revoked);
      const std::string loss = !readmitted.empty()
                                   ? "revoked keys back in (serial " + to_string(readmitted) + ")"
                               : after.date < before.access->date ? "expired keys back in"
                                                                  : "";
      if (loss.empty()) continue;
      throw Error(Failure::system, "rewrapping with this public key would let " + loss,
                  "use the authority's newest public.json, and check the clock; if it is meant, "
                  "add --force");
    }
    if (kept) continue;
    throw Error(Failure::system, "rewrapping would drop the authority " + to_hex(before.authority),
                "add its public key with another -P; if it is meant, add --force");
  }
}

void Rewrapping::write(io::Sink& out, std::uint64_t modified) {
  const PayloadFormat format =
      request_.rekey ? PayloadFormat::fresh(old_.payload.compressed) : old_.payload;
  const Secret file_key = request_.rekey ? random_secret() : opened_.file_key;
  CiphertextWriter writer(out, file_.is_armored());
  writer.write(seal_header({format, stanzas_, old_.written.value_or(modified), old_.extension},
                           request_.recipients, file_key));
  if (request_.rekey) {
    Payload(old_.payload, opened_.file_key)
        .rekey(file_.payload(), Payload(format, file_key), writer);
  } else {
    io::copy(file_.payload(), writer);
  }
  writer.finish();
}

}  // namespace cpabe::format
