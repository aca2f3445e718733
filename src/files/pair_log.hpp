// What the plaintexts below one directory last agreed on with their encrypted files, as an entry
// of this user's memory. Lines are only appended, so a kill or a parallel run spoils none.
#pragma once

#include <unordered_map>

#include "core/memory.hpp"
#include "platform/files.hpp"

namespace cpabe::ops {

// What a directory is called in the memory. It stays the same when the directory is renamed.
std::string identity_of_directory(const std::string& real_path);

// Both paths are absolute, and through any links but the last name.
struct Pair {
  std::string plaintext, encrypted;

  bool is_side_by_side() const {
    return os::directory_of(plaintext) == os::directory_of(encrypted);
  }
};

class PairLog {
 public:
  using Tag = std::array<char, 24>;  // in hex; zeros match nothing
  static Tag tag_of(const Digest& digest);

  struct Agreement {
    Tag contents{}, state{};
    Tag file{}, place{};     // the plaintext's inode; its name, and the inodes of both directories
    bool has_ended = false;  // one of the two has been removed since

    friend bool operator==(const Agreement&, const Agreement&) = default;
  };

  PairLog(Memory& memory, std::string root);

  // Disks may take turns at one path, so the last agreement at that `place` comes first.
  std::optional<Agreement> last(const Pair& pair, const Tag& place = {});
  bool has_ever_had(const Pair& pair, const Tag& contents);
  // Under whichever names.
  std::optional<Agreement> last_on(const Tag& contents);
  std::optional<Pair> last_pair_of(const Tag& file);
  std::vector<Pair> pairs();

  void add(const Pair& pair, const Agreement& agreement);
  void read_new_lines();

 private:
  struct Line {
    std::string key;  // the two paths from the root, with a zero byte between them
    Agreement agreement;

    std::string text() const;
  };

  std::string key_of(const Pair& pair) const;
  Pair pair_of(const std::string& key) const;
  void take(Line line);
  void take_lines(std::string_view text);
  void compact();
  std::optional<Agreement> in_old_log(const Pair& pair);

  Memory& memory_;
  std::string root_, name_;
  bool is_read_ = false;
  std::uint64_t bytes_read_ = 0;
  std::vector<Line> lines_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_pair_;
  std::map<Tag, std::size_t> by_contents_, by_file_;
  std::optional<std::map<Tag, Agreement>> old_log_;
};

}  // namespace cpabe::ops
