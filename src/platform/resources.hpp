// How much of the machine this process may use.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace cpabe {

struct Allowance {
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t processors = unlimited, memory = unlimited;  // the memory is in bytes
};

// The tightest limits of the process's control groups and their ancestors, in version 1 or 2 of
// that interface. `root` is put before /proc and /sys.
Allowance control_group_allowance(const std::string& root = {});

// Also counts the processors that it may run on, its resource limits and the machine's memory.
Allowance process_allowance();

std::uint64_t descriptor_limit();

}  // namespace cpabe
