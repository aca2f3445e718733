// The names of a vault's files, and a revision, which says which parts make up the vault.
#pragma once

#include <compare>
#include <optional>

#include "base/transcript.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::string_view revisions_folder = "revisions", parts_folder = "parts",
                                  objects_folder = "data";
inline constexpr std::size_t vault_version = 3;
inline constexpr std::size_t max_revisions = 1'000'000, max_vault_parts = 10'000,
                             max_revision_bytes = std::size_t{2} << 20;

// Names a vault, a revision, a part or an object.
using VaultId = std::array<std::uint8_t, 16>;

VaultId random_vault_id();
std::optional<VaultId> parse_vault_id(std::string_view hex);

// Each `file` is a path from the top of the vault. Each `parse` takes the last name alone, and
// gives nothing for one that is not of our form.
struct RevisionName {
  std::uint64_t number = 0;
  VaultId random{};

  std::string text() const;  // N-RANDOM
  std::string file() const;
  static std::optional<RevisionName> parse_text(std::string_view text);
  static std::optional<RevisionName> parse(std::string_view name);

  friend auto operator<=>(const RevisionName&, const RevisionName&) = default;
};

std::string part_file(const VaultId& name);
std::optional<VaultId> parse_part_name(std::string_view name);
std::string object_file(const VaultId& name);

struct ListedPart {
  VaultId name{};
  Digest digest{};  // of its file

  friend bool operator==(const ListedPart&, const ListedPart&) = default;
};

// Computes a part's digest.
class PartDigest final : public io::Sink {
 public:
  void write(ByteView bytes) override { transcript_.continued(bytes); }
  Digest finish() { return transcript_.digest(); }

 private:
  Transcript transcript_{"vault-part"};
};

// Anyone could have written one.
struct Revision {
  RevisionName name;
  VaultId vault{};
  std::vector<RevisionName> follows = {};  // each has a lower number
  std::vector<ListedPart> parts = {};

  // With a new name and no parts. Throws if there is no higher number.
  static Revision after(std::vector<RevisionName> follows, const VaultId& vault);

  static Revision read(const RevisionName& name, io::Source& file);
  std::string to_text() const;  // throws past a limit
};

}  // namespace cpabe::format
