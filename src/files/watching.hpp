// Files that a program follows for as long as it runs.
#pragma once

#include "core/records/live_keys.hpp"

namespace cpabe::ops {

// It means the same after the program has changed its directory. Links stay in it, since one may be
// redirected.
std::string lasting_path(const std::string& path);

// Calls `load` whenever one of these files, or a file directly inside one of these directories, has
// changed since this call. It is empty if there is a pipe among them, which cannot be read again.
LiveKeys::Reread watch_keys(const std::vector<std::string>& paths, std::function<Keyring()> load);

}  // namespace cpabe::ops
