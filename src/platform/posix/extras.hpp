// What the POSIX back end needs beyond POSIX. linux/ has these for Linux, and plain/ for the rest.
// Each that returns false, nothing or an empty descriptor leaves the cause in errno.
#pragma once

#include <pthread.h>

#include <csignal>

#include "platform/files.hpp"

namespace cpabe::os::extras {

// The flag that opens a directory in which one may search but not read.
extern const int search_only;

// A file that has no name until it is linked by its path. EOPNOTSUPP means that there is none here.
Descriptor open_unnamed(const Path& directory, unsigned mode);
std::string path_of_unnamed(int descriptor);
bool link_unnamed(int descriptor, const Path& path);

// EINVAL and ENOSYS mean that the file system cannot do it.
bool rename_without_replacing(const Path& from, const Path& to);
bool sync(int descriptor);  // to the disk itself, and not just to its cache
// A size of zero reaches to the end.
void start_writing_back(int descriptor, std::uint64_t offset, std::uint64_t size);
// Writes out the whole file system that these files are on. It declines unless that is known to
// include them all, and to be quicker than a sync for each.
bool sync_file_system_of(std::span<const int> descriptors);
// After that: whether none of this file's own blocks has failed.
bool was_written(int descriptor);
// With system calls alone, for a signal handler: readdir(3) allocates.
void for_each_name(int directory, void (*visit)(int directory, const char* name));

// Takes a lock that belongs to the descriptor, unless another has it.
bool try_lock(const Descriptor& file);

// So that the mode of a new file or directory alone says who may read it.
void drop_inherited_access(const Path& path);
// Gives `to` the extended attributes and the ACL of `from`, and no others.
bool copy_attributes(int from, int to, const std::string& subject);

void start_on_another_processor(pthread_t thread);
inline const char* started_as = "";        // the first argument of main
bool make_pipe(std::array<int, 2>& ends);  // that no child inherits
void tune_process();
bool is_from_terminal(const siginfo_t& signal);

}  // namespace cpabe::os::extras
