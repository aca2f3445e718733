// What the files of the POSIX back end share.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>

#include "platform/files.hpp"
#include "platform/threads.hpp"

namespace cpabe::os {

// The first argument of openat(2) and its relatives.
inline int base_of(const Path& path) {
  return path.anchor() != nullptr ? path.anchor()->get() : AT_FDCWD;
}

inline Descriptor open_file(const Path& path, int flags, mode_t mode = 0) {
  return Descriptor(openat(base_of(path), path.relative(), flags | O_CLOEXEC, mode));
}

inline std::uint64_t soft_limit(int resource) {
  rlimit limit{};
  const bool limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return limited ? limit.rlim_cur : Allowance::unlimited;
}

}  // namespace cpabe::os
