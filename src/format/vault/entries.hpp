// What a vault's part holds: the vault's id, and its entries in the order of a walk.
//
// An entry has a depth and one name, and never a path. So it lies in a directory of its own part,
// and nowhere but below the top.
#pragma once

#include "base/error.hpp"
#include "format/vault/revision.hpp"

namespace cpabe::format {

inline constexpr std::size_t max_vault_entries = 10'000'000, max_entry_name_bytes = 1024,
                             max_entry_path_bytes = 32'768;     // a link's target too
inline constexpr std::size_t max_listed_bytes = 2'000'000'000;  // of all parts together

struct VaultEntry {
  enum class Type : std::uint8_t { file, directory, link };

  std::string path = {};
  Type type = Type::file;
  bool compressed = false;
  std::uint16_t mode = 0;  // at most 0777
  std::uint32_t nanoseconds = 0;
  std::int64_t seconds = 0;  // from 1970
  // These three are a file's.
  std::uint64_t size = 0;
  Secret key{};
  Digest digest{};
  std::string target = {};  // of a link

  bool is_file() const { return type == Type::file; }
  bool is_directory() const { return type == Type::directory; }
};

// By name, one directory after another, so that all below a directory comes right after it.
bool comes_before(std::string_view path, std::string_view other);
inline bool lies_below(std::string_view path, std::string_view directory) {
  return path.size() > directory.size() && path[directory.size()] == '/' &&
         path.starts_with(directory);
}

// Numbers are big-endian, and a text follows its length in two bytes.
void append_number(SecretBytes& out, std::size_t size, std::uint64_t value);
void append_text(SecretBytes& out, std::string_view text);
// These take from the start of `rest`, and throw if it is too short.
ByteView take_bytes(ByteView& rest, std::size_t size);
std::uint64_t take_number(ByteView& rest, std::size_t size);
std::string_view take_text(ByteView& rest);

// All of an entry but its path.
void append_attributes(SecretBytes& out, const VaultEntry& entry);
void take_attributes(ByteView& rest, VaultEntry& entry);

// Throws if the path or the target is past a limit.
void require_storable(const VaultEntry& entry);
// A part is its start, and then that many entries.
void append_part_start(SecretBytes& out, const VaultId& vault, std::uint64_t entries);
void append_entry(SecretBytes& out, const VaultEntry& entry);

class EntryReader {
 public:
  // `part` must outlive it.
  explicit EntryReader(ByteView part);

  const VaultId& vault() const { return vault_; }
  // Moves to the next entry, if there is one. Throws for whatever is malformed.
  bool next();
  const VaultEntry& entry() const { return entry_; }

 private:
  ByteView rest_;
  VaultId vault_{};
  std::uint64_t entries_left_ = 0;
  VaultEntry entry_;
  std::vector<std::size_t> name_starts_;  // in the entry's path
};

}  // namespace cpabe::format
