// Files that decide what is done with others.
#pragma once

#include <string_view>

namespace cpabe::ops {

inline constexpr std::string_view rules_file_name = ".cpabe.toml";

// A repository, or a file that tells Git what to do with others. No walk takes these.
bool belongs_to_git(std::string_view name);

// One of those, or a file of rules. None goes into a vault or comes out of one, under any spelling
// that some file system takes for it.
bool governs_other_files(std::string_view name);

}  // namespace cpabe::ops
