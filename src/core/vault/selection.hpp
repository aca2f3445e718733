// Which entries of a vault a reader has asked for.
#pragma once

#include <set>

#include "core/control_files.hpp"
#include "core/glob.hpp"
#include "core/vault/view.hpp"

namespace cpabe::ops {

// Without the dots and the slashes that say nothing.
std::string path_in_vault(std::string_view typed);

class VaultSelection {
 public:
  // Each is the path of an entry or, if there is no such entry, a pattern as in a file of rules.
  // None means all.
  VaultSelection(const VaultView& view, const Strings& paths);

  // An error for each path that selects nothing.
  const std::vector<Error>& faults() const { return faults_; }

  // As VaultView::visit. The second also gives the directories on the way.
  void visit(const VaultView::Visit& visit, const VaultView::Contested& contested) const;
  void visit_with_directories(const VaultView::Visit& visit,
                              const VaultView::Contested& contested) const;

 private:
  bool selects(const std::string& path, bool is_directory) const;

  const VaultView& view_;
  bool selects_all_;
  std::set<std::string, std::less<>> paths_;
  std::vector<Glob> patterns_;
  std::vector<Error> faults_;
};

}  // namespace cpabe::ops
