// What a vault's writer remembers of it, since nothing in the vault can be trusted: each entry
// with its key, and each part as it was written.
//
// A listing is stored before the revision that it describes, and under that one's name. So after a
// crash there may be several, and the vault's revisions show which holds.
#pragma once

#include <deque>
#include <set>

#include "core/vault/history.hpp"
#include "format/vault/entries.hpp"
#include "platform/path.hpp"

namespace cpabe::ops {

struct WrittenPart {
  format::VaultId name{};
  Digest payload{};  // as UnverifiedPart has it
  Digest entries{};  // tells whether they have changed
  Digest signer{};   // zeros if it has none
  format::Header header = {};
};

// The file that an entry was read from. While all of it holds, that need not be read again.
struct SourceState {
  std::uint64_t inode = 0, born = 0;
  std::uint64_t changed = 0;  // zero if a further change might not have shown
};

struct ListedEntry : format::VaultEntry {
  SourceState source = {};
  std::uint32_t part = 0;         // its place in the list
  bool is_kept = false;           // although it has gone from the source
  bool owes_key = false;          // it has moved to this part, and has still to get a new key
  std::uint64_t object_size = 0;  // of a file that is compressed
};

class Listings {
 public:
  static std::string place_in(const std::string& state_directory);  // of those of all vaults
  static std::vector<format::VaultId> vaults_in(const std::string& state_directory);

  Listings(const std::string& state_directory, const format::VaultId& vault);

  // The one that holds comes first.
  std::vector<format::RevisionName> names(const VaultHistory& history) const;

  // Throws if it is damaged, which may show only after the last entry. With no `take` it
  // reads only the parts.
  std::vector<WrittenPart> read(const format::RevisionName& name,
                                const std::function<void(ListedEntry)>& take) const;

  using Visit = std::function<void(const ListedEntry&, std::size_t part)>;
  // `each_entry` gives them in order. It is durable when it returns.
  void write(const format::RevisionName& name, std::span<const WrittenPart* const> parts,
             const std::function<void(const Visit&)>& each_entry) const;
  void remove_all_but(const format::RevisionName& name) const;

 private:
  std::vector<format::RevisionName> stored() const;

  std::string directory_;
};

// Names that go by a vault's place, since copies share an id, a new vault has none to be found by,
// and the storage can change it.
class NamesAtPlace {
 public:
  // Those that runs have been about to give to parts, so that the next run can remove what a killed
  // one has left.
  static NamesAtPlace of_pending_parts(const std::string& state_directory,
                                       const std::string& vault) {
    return {state_directory, "pending-", vault};
  }
  // The ids of the vaults that this user has written there. Disks may take turns at one path.
  static NamesAtPlace of_vaults(const std::string& state_directory, const std::string& vault) {
    return {state_directory, "written-", vault};
  }

  const std::set<format::VaultId>& names() const { return names_; }
  void add(std::span<const format::VaultId> names);  // durably
  void clear();

 private:
  NamesAtPlace(const std::string& state_directory, const char* prefix, const std::string& vault);

  std::string path_;
  std::set<format::VaultId> names_;
};

}  // namespace cpabe::ops
