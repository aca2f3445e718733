// What cpabe asks of Git, and what it tells it.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "core/policy_text.hpp"

namespace cpabe::ops {

// The paths in Git's index below a directory. All are absolute and real. There are none outside a
// repository, or where Git does not run.
Strings tracked_files(const std::string& directory);

// Keeps plaintexts out of commits. Paths are absolute and real. Any thread may call it.
class GitExclusions {
 public:
  bool is_tracked(const std::string& path);
  void exclude(const std::string& path);  // in .git/info/exclude

 private:
  struct Repository {
    std::string top, exclude_file = {};
    std::set<std::string> tracked = {}, patterns = {};
    bool has_appended = false;
  };

  Repository* repository_of(const std::string& path);

  std::mutex mutex_;
  std::map<std::string, Repository> by_top_;
  std::map<std::string, Repository*> by_directory_;
};

struct GitSetup {
  std::string attributes, command;  // the file that was written, and what Git will run
};

// Makes this program the driver for diffs and merges, in the working directory's repository.
GitSetup set_up_git();

// Throws if Git has started this process for anything but showing a diff to its user.
void require_diff_for_user(bool is_run_by_git);

// As MergeRequest::merge_text.
unsigned merge_with_git(const std::string& base, const std::string& ours,
                        const std::string& theirs);
bool has_conflict_markers(const std::string& path);

}  // namespace cpabe::ops
