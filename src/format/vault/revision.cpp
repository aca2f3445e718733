#include "format/vault/revision.hpp"

#include <set>

#include "base/text.hpp"
#include "format/stored_values.hpp"
#include "io/text_file.hpp"

namespace cpabe::format {
namespace {

constexpr std::uint64_t highest_revision_number = 999'999'999'999;

std::string_view without_suffix(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : "";
}

}  // namespace

VaultId random_vault_id() {
  VaultId id;
  fill_random(id);
  return id;
}

std::optional<VaultId> parse_vault_id(std::string_view hex) {
  VaultId id{};
  if (hex.size() != 2 * id.size()) return std::nullopt;
  for (std::size_t i = 0; i < hex.size(); ++i) {
    const std::size_t digit = std::string_view("0123456789abcdef").find(hex[i]);
    if (digit == hex.npos) return std::nullopt;
    id[i / 2] = static_cast<std::uint8_t>(std::size_t{id[i / 2]} << 4 | digit);
  }
  return id;
}

std::string RevisionName::text() const { return std::to_string(number) + "-" + to_hex(random); }

std::string RevisionName::file() const {
  return std::string(revisions_folder) + "/" + text() + ".json";
}

std::optional<RevisionName> RevisionName::parse_text(std::string_view text) {
  const std::size_t dash = text.find('-');
  if (dash == text.npos || text.starts_with('0')) return std::nullopt;
  const auto number = parse_decimal(text.substr(0, dash));
  const auto random = parse_vault_id(text.substr(dash + 1));
  if (!number || !random || *number > highest_revision_number) return std::nullopt;
  return RevisionName{*number, *random};
}

std::optional<RevisionName> RevisionName::parse(std::string_view name) {
  return parse_text(without_suffix(name, ".json"));
}

std::string part_file(const VaultId& name) {
  return std::string(parts_folder) + "/" + to_hex(name) + ".cpabe";
}

std::optional<VaultId> parse_part_name(std::string_view name) {
  return parse_vault_id(without_suffix(name, ".cpabe"));
}

std::string object_file(const VaultId& name) {
  const std::string hex = to_hex(name);
  return std::string(objects_folder) + "/" + hex.substr(0, 2) + "/" + hex;
}

Revision Revision::after(std::vector<RevisionName> follows, const VaultId& vault) {
  std::ranges::sort(follows);
  if (!follows.empty() && follows.back().number == highest_revision_number) {
    throw Error(Reason::damaged, "has a revision with the highest number that there is",
                "remove " + follows.back().file() + ", which cpabe did not write");
  }
  const std::uint64_t number = follows.empty() ? 1 : follows.back().number + 1;
  return {{number, random_vault_id()}, vault, std::move(follows)};
}

Revision Revision::read(const RevisionName& name, io::Source& file) {
  const auto text = io::read_all(file, max_revision_bytes);
  if (!text) throw malformed("it is past the limit of " + size_in_words(max_revision_bytes));
  const Json document = parse_json(*text);
  Fields fields(document, "a revision");
  require_version(check_preamble(fields, FileKind::vault_revision), vault_version);
  Revision revision{name};
  fields.hex("vault", revision.vault);
  for (const Json& item : fields.array("follows")) {
    const auto earlier = RevisionName::parse_text(as_text(item, "follows"));
    if (!earlier || earlier->number >= name.number)
      throw malformed("it follows what is no earlier revision");
    revision.follows.push_back(*earlier);
  }
  const Json& parts = fields.array("parts");
  if (parts.size() > max_vault_parts)
    throw malformed("it is past the limit of " + counted(max_vault_parts, "part"));
  std::set<VaultId> names;
  for (const Json& item : parts) {
    Fields own(item, "a part");
    ListedPart& part = revision.parts.emplace_back();
    own.hex("name", part.name);
    own.hex("digest", part.digest);
    own.finish();
    if (!names.insert(part.name).second) throw malformed("it lists a part twice");
  }
  fields.optional("ext");
  fields.finish();
  return revision;
}

std::string Revision::to_text() const {
  Json document = document_of(FileKind::vault_revision, vault_version);
  document["vault"] = to_hex(vault);
  Json earlier = Json::array(), listed = Json::array();
  for (const RevisionName& one : follows) earlier.push_back(one.text());
  for (const auto& [part, digest] : parts)
    listed.push_back({{"name", to_hex(part)}, {"digest", to_hex(digest)}});
  document["follows"] = std::move(earlier);
  document["parts"] = std::move(listed);
  std::string text = to_line(document) + "\n";
  if (parts.size() <= max_vault_parts && text.size() <= max_revision_bytes) return text;
  throw Error(Reason::invalid,
              "would be past the limit of " + counted(max_vault_parts, "part") + ", or of " +
                  size_in_words(max_revision_bytes) + " for a revision",
              "use fewer policies, or several vaults");
}

}  // namespace cpabe::format
