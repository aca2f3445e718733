#include "ops/authority/list.hpp"

#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "io/lock.hpp"
#include "policy/matcher.hpp"

namespace cpabe::ops {
namespace {

std::vector<policy::Access> access_to(const Context& context, const std::string& path,
                                      const Digest& authority) {
  return concerning(io::InputFile::shown(path), [&] {
    io::InputFile file(path);
    io::Lookahead source(file);
    const format::CiphertextReader reader(source);
    std::vector<policy::Access> ours;
    const auto& stanzas = reader.header().contents().stanzas;
    for (const format::Stanza& stanza : stanzas) {
      if (stanza.access && stanza.authority == authority) ours.push_back(*stanza.access);
    }
    if (ours.size() < stanzas.size()) {
      context.warn({Reason::other_authority,
                    std::string("the file is ") + (ours.empty() ? "" : "also ") +
                        "for another authority, whose keys are not in this ledger"});
    }
    return ours;
  });
}

// The lock is held for this alone, so that a slow reader of the list does not hold up the
// authority.
std::pair<format::PublicKey, authority::Ledger> read_records(
    const Context& context, const authority::Directory& directory) {
  const io::Descriptor lock = io::lock_directory(directory.path, false, context.on_wait);
  const bool has_master =
      format::identify_file(directory.master_key) == format::FileKind::master_key;
  format::PublicKey published = directory.read_public_key(
      has_master ? format::load_master_key(directory.master_key).parameters.fingerprint() : "");
  authority::Ledger ledger = directory.read_ledger(published.parameters.fingerprint());
  refuse_rollback(directory, published.state, ledger);
  tighten_by_ledger(context, directory, ledger, published.state);
  return {std::move(published), std::move(ledger)};
}

}  // namespace

void list_keys(const Context& context, const authority::Directory& directory,
               const std::optional<std::string>& can_open,
               const std::function<void(const ListedKey&)>& visit) {
  const auto [published, ledger] = read_records(context, directory);
  const auto ways = can_open ? access_to(context, *can_open, published.parameters.id())
                             : std::vector<policy::Access>();
  std::vector<policy::Matcher> matchers;
  for (const policy::Access& way : ways) matchers.emplace_back(way.policy);
  const auto opens = [&](const policy::Credentials& key) {
    for (std::size_t i = 0; i < ways.size(); ++i) {
      if (!ways[i].revokes(key) && !ways[i].outlasts(key) &&
          matchers[i].is_satisfied_by(key.attributes))
        return true;
    }
    return false;
  };

  const policy::RangeSet duplicates = ledger.duplicate_serials();
  if (!duplicates.empty()) {
    context.warn({Reason::doubtful_serial, "duplicate serial " + to_string(duplicates) +
                                               ": revoking one of its keys revokes all; revoke it, "
                                               "and issue new keys to their holders"});
  }
  const policy::Day today = policy::today(context.clock);
  for (const format::Holder& key : ledger.keys()) {
    const policy::Credentials& held = key.credentials;
    if (can_open && !opens(held)) continue;
    visit({key, published.state.revoked.contains(held.serial), held.expires < today,
           duplicates.contains(held.serial), ledger.is_delivered(held.serial)});
  }
}

}  // namespace cpabe::ops
