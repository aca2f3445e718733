#include "ops/keys/keyring.hpp"

#include "base/text.hpp"
#include "format/stanza/identities.hpp"
#include "ops/keys/key_directory.hpp"
#include "policy/admission.hpp"
#include "policy/explain.hpp"

namespace cpabe::ops {
namespace {

Error forged() {
  return {Reason::header_forged,
          "its header does not verify: the file was forged or altered, or else the key was"};
}

std::string another_authority(const format::Header& header, const Digest& ours) {
  std::vector<std::string> theirs;
  for (const format::Stanza& stanza : header.stanzas) {
    const std::string fingerprint = to_hex(stanza.authority);
    if (theirs.size() < 4 && std::count(theirs.begin(), theirs.end(), fingerprint) == 0) {
      theirs.push_back(fingerprint);
    }
  }
  return "the key is from another authority, " + to_hex(ours) + "; the file is for " +
         joined(theirs, " or ");
}

}  // namespace

std::optional<std::string> reason_to_deny(const policy::Access& access,
                                          const policy::Credentials& credentials) {
  const policy::Admission::Verdict verdict = policy::Admission(access).judge(credentials);
  std::vector<std::string> reasons;
  if (verdict.is_revoked) {
    reasons.push_back("the key (serial " + std::to_string(credentials.serial) + ") is revoked");
  }
  if (verdict.has_expired) {
    reasons.push_back("the key expired after " + policy::format_date(credentials.expires) +
                      ", and the file is dated " + policy::format_date(access.date.value()));
  }
  if (verdict.lacks_attributes) {
    reasons.push_back(policy::Holdings(credentials.attributes).shortfall(access.policy));
  }
  return reasons.empty() ? std::nullopt : std::optional(joined(reasons, "; "));
}

void Keyring::add(format::SecretKey key, std::string name) {
  const Digest authority = key.parameters.id();
  auto labels = key.labels();
  entries_.push_back({std::move(key), std::move(name), authority, std::move(labels)});
}

void Keyring::add(const KeySource& source, Guard& guard) {
  if (!source.is_directory()) return add(source.load(guard), source.name());
  KeyDirectory directory = KeyDirectory::read(source.path().value());
  directory.require_a_key();
  for (auto& [path, key] : directory.files) {
    guard.add_key(path);
    add(std::move(key), printable(path));
  }
  passed_over_.insert(passed_over_.end(), directory.passed_over.begin(),
                      directory.passed_over.end());
}

// A key that needs a passphrase is the last resort.
std::vector<Keyring::Entry*> Keyring::in_order_of_trying() {
  const std::lock_guard lock(*unlocking_);
  std::vector<Entry*> candidates;
  for (Entry& entry : entries_) candidates.push_back(&entry);
  std::stable_partition(candidates.begin(), candidates.end(),
                        [](const Entry* entry) { return !entry->key.protection; });
  return candidates;
}

bool Keyring::make_ready(Entry& entry) {
  const std::lock_guard lock(*unlocking_);
  if (entry.ready || entry.unusable) return entry.ready;
  try {
    if (entry.key.protection) unlock_(entry.key, entry.name);
    entry.openers.add(std::make_unique<Opener>(entry.key));
    entry.ready = true;
  } catch (const Error& error) {
    entry.unusable = error.about(entry.name);
  }
  return entry.ready;
}

Keyring::Opened Keyring::open(const format::StoredHeader& header) {
  return open(header.contents(), [&](const Secret& key) { return header.has_mac_of(key); });
}

Keyring::Opened Keyring::open(const format::Header& header,
                              const std::function<bool(const Secret&)>& is_file_key) {
  std::optional<Error> failure;
  for (Entry* const entry : in_order_of_trying()) {
    for (const format::Stanza& stanza : header.stanzas) {
      if (!stanza.access || stanza.authority != entry->authority) continue;
      const format::Parameters& parameters = entry->key.parameters;
      const policy::Lsss lsss(stanza.access->whole());
      const auto recombination = abe::Recombination::find(parameters.engine(), lsss, entry->labels);
      if (entry->key.holder && !recombination) continue;
      if (!make_ready(*entry)) {
        failure = entry->unusable;
        continue;
      }
      std::optional<Secret> file_key;
      const auto try_with = [&](Opener& opener) {
        file_key = recombination
                       ? opener.wrapper.open(stanza, lsss, opener.material, *recombination)
                       : opener.wrapper.recover(stanza, lsss, opener.material);
      };
      entry->openers.use(try_with, entry->key);
      if (file_key && is_file_key(*file_key)) return {*file_key, stanza, parameters};
      failure = forged();
    }
  }
  throw failure ? *failure : denial(header);
}

Secret Keyring::recover_despite_damage(const format::StoredHeader& header) {
  for (Entry* const entry : in_order_of_trying()) {
    for (const format::Stanza& stanza : header.contents().stanzas) {
      if (entry->key.holder || !stanza.access || stanza.authority != entry->authority) continue;
      if (!make_ready(*entry)) throw Error(entry->unusable.value());
      std::optional<Secret> file_key;
      const auto try_with = [&](Opener& opener) {
        file_key = opener.wrapper.recover_without_rows(stanza, policy::Lsss(stanza.access->whole()),
                                                       opener.material);
      };
      entry->openers.use(try_with, entry->key);
      if (file_key) return *file_key;
    }
  }
  throw Error(Reason::damaged, format::StoredHeader::wrong_checksum().what(),
              "restore it from a backup; if only the policy's rows are damaged, the master key can "
              "salvage it");
}

Error Keyring::denial(const format::Header& header) const {
  const auto unknown = std::find_if(header.stanzas.begin(), header.stanzas.end(),
                                    [](const format::Stanza& stanza) { return !stanza.access; });
  const std::string skipped = unknown == header.stanzas.end()
                                  ? ""
                                  : "a stanza uses the scheme " + in_quotes(unknown->scheme) +
                                        " on the curve " + in_quotes(unknown->curve) +
                                        ", which this cpabe does not know";
  if (header.rows() == 0) return {Reason::damaged, skipped, "install a newer cpabe"};

  // Keys of the file's own authority say most, so the others are named only if there is none.
  constexpr std::size_t most_named = 8;
  std::vector<std::string> reasons, strangers;
  const std::vector<format::Stanza> stanzas = join_identities(header.stanzas);
  for (const Entry& entry : entries_) {
    const std::string prefix = entries_.size() > 1 ? entry.name + ": " : "";
    if (strangers.size() < most_named) {
      strangers.push_back(prefix + another_authority(header, entry.authority));
    }
    for (const format::Stanza& stanza : stanzas) {
      if (!stanza.access || stanza.authority != entry.authority || reasons.size() == most_named)
        continue;
      const auto reason = reason_to_deny(*stanza.access, entry.key.holder.value().credentials);
      reasons.push_back(prefix + reason.value_or("the key does not satisfy the policy"));
    }
  }
  const bool all_strangers = reasons.empty();
  if (all_strangers) reasons = strangers;
  if (!skipped.empty()) reasons.push_back(skipped);
  std::string unused;
  for (const Error& error :
       std::span(passed_over_).first(std::min(passed_over_.size(), most_named))) {
    unused += "  not tried: " + error.subject() + ": " + error.what() + "\n";
  }
  return Error(all_strangers ? Reason::denied : Reason::key_falls_short,
               "access denied: " + joined(reasons, "; "),
               all_strangers ? "use a key from the file's authority" : "")
      .with_detail(unused);
}

}  // namespace cpabe::ops
