#include "io/walk.hpp"

#include <dirent.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "io/output_file.hpp"

namespace cpabe::io {
namespace {

std::vector<std::string> names_in(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) throw system_failure("read the folder", folder);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* const entry = readdir(listing.get());
    if (entry == nullptr) break;
    const std::string name = entry->d_name;
    if (name != "." && name != ".." && !OutputFile::is_temporary_name(name)) names.push_back(name);
  }
  if (errno != 0) throw system_failure("read the folder", folder);
  std::sort(names.begin(), names.end());
  return names;
}

void descend(const std::string& folder, const std::string& relative,
             const std::function<void(const Found&)>& visit,
             const std::function<void(const Error&)>& fail) {
  std::vector<std::string> names;
  try {
    names = names_in(folder);
  } catch (const Error& error) {
    fail(error);
  }
  for (const std::string& name : names) {
    const std::string path = join(folder, name);
    const auto status = link_status_of(path);
    if (!status) {
      fail(system_failure("open", path));
    } else if (S_ISDIR(status->st_mode)) {
      descend(path, join(relative, name), visit, fail);
    } else {
      visit({path, join(relative, name), *status});
    }
  }
}

}  // namespace

void walk(const std::string& folder, const std::function<void(const Found&)>& visit,
          const std::function<void(const Error&)>& fail) {
  descend(folder, "", visit, fail);
}

}  // namespace cpabe::io
