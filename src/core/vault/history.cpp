#include "core/vault/history.hpp"

#include <map>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "format/container/ciphertext.hpp"
#include "format/vault/entries.hpp"

namespace cpabe::ops {
namespace {

VaultHistory::Head read_revision(VaultStorage& storage, const format::RevisionName& name) {
  try {
    return {name, format::Revision::read(name, *open_arrived(storage, name.file()))};
  } catch (const Error& error) {
    if (exit_code_for(error) == exit_failed) throw;
    return {name, std::nullopt,
            Error(Reason::revision_damaged, error.what()).about(storage.shown(name.file()))};
  }
}

}  // namespace

std::vector<format::RevisionName> revisions_in(VaultStorage& storage) {
  std::vector<format::RevisionName> names;
  for (const std::string& name : storage.names_in(std::string(format::revisions_folder))) {
    if (const auto parsed = format::RevisionName::parse(name)) names.push_back(*parsed);
  }
  if (names.size() > format::max_revisions) {
    throw Error(Reason::damaged,
                "is past the limit of " + counted(format::max_revisions, "revision"),
                "remove the lowest of them, here and in every copy")
        .about(storage.shown());
  }
  std::ranges::sort(names);
  return names;
}

VaultHistory::VaultHistory(VaultStorage& storage)
    : name(storage.shown()), revisions(revisions_in(storage)) {
  enum class Use { none, earlier, head };
  std::map<format::VaultId, Use> parts;
  for (const std::string& file : storage.names_in(std::string(format::parts_folder))) {
    if (const auto part = format::parse_part_name(file)) parts[*part] = Use::none;
  }
  // Each follows only lower numbers, so from the top down it is known in time which are heads.
  std::set<format::RevisionName> followed;
  for (auto next = revisions.rbegin(); next != revisions.rend(); ++next) {
    Head one = read_revision(storage, *next);
    const Use use = followed.erase(*next) != 0 ? Use::earlier : Use::head;
    if (const auto& revision = one.revision) {
      followed.insert(revision->follows.begin(), revision->follows.end());
      for (const format::ListedPart& part : revision->parts) {
        if (const auto there = parts.find(part.name); there != parts.end())
          there->second = std::max(there->second, use);
      }
    }
    if (use == Use::head) heads.push_back(std::move(one));
  }
  if (!followed.empty()) absent = *followed.rbegin();
  for (const auto& [part, use] : parts) {
    if (use == Use::earlier) superseded.push_back(part);
    if (use == Use::none) unlisted.push_back(part);
  }
}

const format::Revision& VaultHistory::current() const {
  if (heads.empty())
    throw Error(Reason::not_a_vault, "is not a vault: it has no revision").about(name);
  for (const Head& head : heads) {
    if (head.fault) throw Error(*head.fault);
  }
  if (heads.size() == 1) return heads[0].revision.value();
  // The revision that is absent may be what leads from the others to the highest.
  if (absent && absent->number > heads[1].name.number) {
    throw Error(Reason::vault_conflict, absent->file() + " has not arrived yet",
                "finish copying the vault, unless that revision is lost")
        .about(name);
  }
  throw Error(Reason::vault_conflict,
              "has a conflict, as after two writers: nothing follows either " +
                  heads[0].name.file() + " or " + heads[1].name.file())
      .about(name);
}

std::unique_ptr<io::Source> open_arrived(VaultStorage& storage, const std::string& file) {
  if (auto source = storage.open(file)) return source;
  throw Error(Reason::not_arrived, "has not arrived yet").about(storage.shown(file));
}

Error fault_of_part(const Error& error, const std::string& shown) {
  const Reason reason = error.reason();
  const bool is_damage = exit_code_for(error) == exit_usage || reason == Reason::damaged ||
                         reason == Reason::payload_damaged || reason == Reason::text_mode_damage;
  return (is_damage ? Error(Reason::part_damaged, error.what()) : error).about(shown);
}

Error part_not_as_listed() {
  return {Reason::part_damaged, "is not the part that the revision lists"};
}

Error part_superseded(const VaultStorage& storage, const format::VaultId& part) {
  const std::string shown = storage.shown(format::part_file(part));
  return Error(Reason::part_superseded,
               "is superseded, and still opens for keys that may have been shut out since")
      .about(shown)
      .with_values({shown});
}

UnverifiedPart::UnverifiedPart(VaultStorage& storage, const format::ListedPart& part)
    : UnverifiedPart(storage, part.name) {
  if (!fault && listed != part)
    fault = fault_of_part(part_not_as_listed(), storage.shown(format::part_file(part.name)));
  listed = part;
}

UnverifiedPart::UnverifiedPart(VaultStorage& storage, const format::VaultId& name) : listed{name} {
  const std::string file = format::part_file(listed.name);
  try {
    const auto stored = open_arrived(storage, file);
    size = stored->remaining().value_or(0);
    if (size > format::max_listed_bytes)
      throw malformed("it is past the limit of " + size_in_words(format::max_listed_bytes));
    format::PartDigest whole, rest;
    io::TeeSource hashed(*stored, whole);
    io::Lookahead source(hashed);
    format::CiphertextReader reader(source);
    header = reader.header().contents();
    io::copy(reader.payload(), rest);
    payload = rest.finish();
    listed.digest = whole.finish();
  } catch (const Error& error) {
    fault = fault_of_part(error, storage.shown(file));
  }
}

std::string policy_of_part(std::span<const format::Stanza> access) {
  std::vector<policy::Node> ways;
  for (const format::Stanza& stanza : access) {
    if (stanza.is_known() && std::ranges::count(ways, stanza.policy()) == 0)
      ways.push_back(stanza.policy());
  }
  return ways.empty() ? "unknown" : to_string(policy::Node::any_of(std::move(ways)));
}

}  // namespace cpabe::ops
