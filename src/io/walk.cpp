#include "io/walk.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "io/output_file.hpp"

namespace cpabe::io {
namespace {

void descend(const std::string& directory, const std::string& relative,
             const std::function<void(const Found&)>& visit,
             const std::function<void(const Error&)>& fail) {
  std::vector<std::string> names;
  try {
    names = names_in(directory);
  } catch (const Error& error) {
    fail(error);
  }
  for (const std::string& name : names) {
    if (OutputFile::is_temporary_name(name)) continue;
    const std::string path = join(directory, name);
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

void walk(const std::string& directory, const std::function<void(const Found&)>& visit,
          const std::function<void(const Error&)>& fail) {
  descend(directory, "", visit, fail);
}

}  // namespace cpabe::io
