#include "core/vault/selection.hpp"

#include "base/text.hpp"

namespace cpabe::ops {

std::string path_in_vault(std::string_view typed) {
  std::string path;
  for (const std::string_view name : split(typed, '/')) {
    if (!name.empty() && name != ".") path.append(path.empty() ? "" : "/").append(name);
  }
  return path;
}

VaultSelection::VaultSelection(const VaultView& view, const Strings& paths)
    : view_(view), selects_all_(paths.empty()) {
  std::map<std::string, std::string, std::less<>> unfound;
  for (const std::string& typed : paths) {
    const std::string path = path_in_vault(typed);
    if (path.empty() && !typed.empty()) {
      selects_all_ = true;
    } else {
      unfound.emplace(path, typed);
    }
  }
  const auto seek = [&](const std::function<void(const std::string&, bool)>& see) {
    view.visit(
        [&](const VaultEntry& entry, const OpenedPart&) { see(entry.path, entry.is_directory()); },
        [&](const std::string& path, const Error&) { see(path, false); });
  };
  if (unfound.empty()) return;
  seek([&](const std::string& path, bool /*is_directory*/) {
    if (unfound.erase(path) != 0) paths_.insert(path);
  });
  for (const auto& [path, typed] : unfound) {
    try {
      patterns_.emplace_back(typed);
    } catch (const Error& error) {
      const bool is_wild = typed.find_first_of("*?") != typed.npos;
      faults_.push_back(is_wild ? error : view.not_found(typed));
    }
  }
  std::vector<Glob> unmatched = patterns_;
  if (unmatched.empty()) return;
  seek([&](const std::string& path, bool is_directory) {
    if (unmatched.empty()) return;
    const Strings names = names_in_path(path);
    std::erase_if(unmatched, [&](const Glob& glob) { return glob.matches(names, is_directory); });
  });
  for (const Glob& glob : unmatched) faults_.push_back(view.not_found(glob.text()));
}

bool VaultSelection::selects(const std::string& path, bool is_directory) const {
  if (selects_all_) return true;
  for (std::size_t end = 0; !paths_.empty() && end != path.npos;) {
    end = path.find('/', end + 1);
    if (paths_.contains(std::string_view(path).substr(0, end))) return true;
  }
  if (patterns_.empty()) return false;
  const Strings names = names_in_path(path);
  return std::ranges::any_of(patterns_,
                             [&](const Glob& glob) { return glob.matches(names, is_directory); });
}

void VaultSelection::visit(const VaultView::Visit& visit,
                           const VaultView::Contested& contested) const {
  view_.visit(
      [&](const VaultEntry& entry, const OpenedPart& part) {
        if (selects(entry.path, entry.is_directory())) visit(entry, part);
      },
      [&](const std::string& path, const Error& error) {
        if (selects(path, false)) contested(path, error);
      });
}

void VaultSelection::visit_with_directories(const VaultView::Visit& visit,
                                            const VaultView::Contested& contested) const {
  std::vector<std::pair<VaultEntry, const OpenedPart*>> on_the_way;  // that are not visited yet
  view_.visit(
      [&](const VaultEntry& entry, const OpenedPart& part) {
        while (!on_the_way.empty() && !format::lies_below(entry.path, on_the_way.back().first.path))
          on_the_way.pop_back();
        if (!selects(entry.path, entry.is_directory())) {
          if (entry.is_directory()) on_the_way.emplace_back(entry, &part);
          return;
        }
        for (const auto& [directory, own_part] : on_the_way) visit(directory, *own_part);
        on_the_way.clear();
        visit(entry, part);
      },
      [&](const std::string& path, const Error& error) {
        if (selects(path, false)) contested(path, error);
      });
}

}  // namespace cpabe::ops
