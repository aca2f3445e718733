// What Linux says through /proc and /sys.
#pragma once

#include <string>

#include "platform/threads.hpp"

namespace cpabe::os {

// Up to 64 KiB of it. The result is empty if there is no such file.
std::string kernel_file(const std::string& path);

// The tightest limits of the process's control groups and their ancestors, in version 1 or 2 of
// that interface. `root` is put before /proc and /sys.
Allowance control_group_allowance(const std::string& root = {});

}  // namespace cpabe::os
