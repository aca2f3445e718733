// Which of an authority's keys open a file, or each file of a tree, by what the headers say.
#pragma once

#include "base/error.hpp"
#include "format/stanza/stanza.hpp"
#include "platform/path.hpp"
#include "policy/admission.hpp"

namespace cpabe::ops {

// A file's access, as far as one authority's ledger can judge it.
struct FileAccess {
  // No key has verified the header that it comes from.
  static FileAccess read(const os::Path& path, const Digest& authority);

  std::vector<policy::Access> ways;            // a key needs one of them
  std::vector<Digest> other_authorities = {};  // whose keys may open it too
  // For each way, the labels of the authorities whose keys the same person must hold besides.
  std::vector<std::vector<std::string>> partners = {};
  bool has_age_recipients = false;  // it is age's file, and has recipients that are not ours
};

// Tries many keys on a file.
class Opens {
 public:
  // `ways` must outlive it.
  explicit Opens(std::span<const policy::Access> ways) : ways_(ways.begin(), ways.end()) {}

  bool operator()(const policy::Credentials& key);

 private:
  std::vector<policy::Admission> ways_;
};

// Files that have the same policies, and that the same keys open.
struct ReaderGroup {
  // This authority's, each with the partners that it needs; none if the files are not for it.
  std::vector<std::string> policies;
  std::vector<Digest> other_authorities;
  bool has_age_recipients;
  std::vector<std::size_t> keys;  // positions among those that were tried
  std::vector<std::string> files;
};

struct TreeReaders {
  std::vector<ReaderGroup> groups;  // in order of policy
  std::size_t other_files = 0;      // not in our format or age's, or links, and so not examined
};

// `path` is a directory, or one file. A file that cannot be read goes to `fail`, and the rest go
// on.
TreeReaders readers_of_tree(const std::string& path, const Digest& authority,
                            std::span<const policy::Credentials> keys,
                            const std::function<void(const Error&)>& fail);

}  // namespace cpabe::ops
