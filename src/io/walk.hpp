#pragma once

#include <functional>
#include <string>

#include "io/system.hpp"

namespace cpabe::io {

struct Found {
  std::string path;
  std::string relative;  // to the directory where the walk began
  Status status;
};

// Visits everything under a directory but the directories, in order of name. Links are not
// followed. What cannot be read is reported to `fail`, and the walk goes on.
void walk(const std::string& directory, const std::function<void(const Found&)>& visit,
          const std::function<void(const Error&)>& fail);

}  // namespace cpabe::io
