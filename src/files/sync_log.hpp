// For each plaintext in a tree with rules, which contents it was last encrypted to or decrypted
// from.
//
// In a tree, Git replaces encrypted files with older and newer ones, and editors replace
// plaintexts. Neither file then shows which has moved on, so this user's state directory keeps
// that, as Git's index does. Files outside such a tree are not noted.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "base/context.hpp"
#include "format/container/header.hpp"
#include "platform/files.hpp"

namespace cpabe::ops {

// What the log says of a plaintext and its encrypted file, as they are now.
struct LastSync {
  bool is_in_tree = false;
  bool exists = false;
  bool same_contents = false;        // the encrypted file still has those of that time
  bool plaintext_unchanged = false;  // since then
};

// Any thread may call it.
class SyncLog {
 public:
  // `root` is the directory of the rules in use, for when their file is not called .cpabe.toml.
  explicit SyncLog(std::optional<std::string> state_directory, std::string root = {})
      : state_directory_(std::move(state_directory)), named_root_(std::move(root)) {}

  struct Pair {
    const std::string &plaintext, &encrypted;  // paths of regular files
  };

  LastSync find(const Pair& pair, const format::Header& header, const os::Status& plaintext);
  // Once both are on disk. It is not synced: without it, an update is only more careful.
  void note(const Context& context, const Pair& pair, const format::Header& header,
            const os::Status& plaintext);

 private:
  using Tag = std::array<char, 24>;  // in hex
  struct Entry {
    Tag contents, state;
    friend bool operator==(const Entry&, const Entry&) = default;
  };
  struct OfTree {
    std::string path;
    std::optional<std::map<Tag, Entry>> entries = {};  // once they are read
    std::size_t lines = 0;
    os::Descriptor appending = os::Descriptor();
    bool has_failed = false;
  };
  struct Directory {
    std::string real;
    OfTree* tree = nullptr;
  };

  const Directory& directory_of(const std::string& file);
  Tag key_of(const Pair& pair);
  static Entry entry_for(const format::Header& header, const os::Status& plaintext);
  static std::string line_for(const Tag& key, const Entry& entry);
  static void read(OfTree& tree);
  static void open_for_appending(OfTree& tree);

  std::optional<std::string> state_directory_;
  std::string named_root_;
  std::mutex mutex_;
  std::unordered_map<std::string, Directory> directories_;  // by the path as it was given
  std::map<std::string, OfTree> trees_;
};

}  // namespace cpabe::ops
