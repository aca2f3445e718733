// What the code beside this file needs of a back end, besides the public interface.
#pragma once

#include "platform/files.hpp"

namespace cpabe::os::back_end {

std::string describe(int code);  // of errno

// For reading and writing. It goes when it is closed.
Descriptor open_scratch_file();
// As lock_directory for one holder, but it is empty if it would have to wait, or fails.
Descriptor try_to_lock_directory(const std::string& path);
Error locked_for_too_long(const Path& path);
// A temporary file of NewFile, unless its writer is alive. Failures are ignored.
void remove_if_abandoned(const Path& path);

// The same for every run, so that a rerun finds it, unless it is to be unique.
Path temporary_path_for(const Path& path, bool is_unique = false);

}  // namespace cpabe::os::back_end
