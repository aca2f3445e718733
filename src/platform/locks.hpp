// Locks among runs of cpabe. Each is held until its descriptor is closed or its process dies.
#pragma once

#include <functional>

#include "platform/path.hpp"

namespace cpabe::os {

// Calls `waiting`, if it is set, before it has to wait.
Descriptor lock_directory(const std::string& path, bool exclusive,
                          const std::function<void()>& waiting);

// Keeps every other run from replacing or removing the file that has this name. Hold it from the
// last look at the file until it is replaced or removed. It is empty if there is no such file.
[[nodiscard]] Descriptor lock_name(const Path& path);

}  // namespace cpabe::os
