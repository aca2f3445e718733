// What a file has besides its contents.
#pragma once

#include <optional>
#include <string>

#include "platform/files.hpp"

namespace cpabe::os {

// Returns false, with the cause in errno, if the permissions cannot be changed.
bool set_mode(int file, unsigned mode);
// The same for the time of modification. The second follows no link.
bool set_time(int file, FileTime time);
bool set_time(const Path& path, FileTime time);

// Gives the file `to` the owner, group, mode and extended attributes of `from`, and no others.
// ACLs are extended attributes. Throws unless all of them can be kept.
void copy_metadata(int from, int to, const std::string& subject);

// The same, for a user who may replace a file without owning it, or on a file system that refuses
// some of those. Returns false if something is lost; nobody then gains a permission by it.
bool copy_metadata_where_allowed(int from, int to, const std::string& subject);

// Adds a nanosecond to the modification time, so that a write within the same tick of the clock
// still changes it. A failure is ignored.
void make_time_unique(int file);

}  // namespace cpabe::os
