// Threads, the clock, the variables and the processor.

#include <bit>
#include <map>
#include <mutex>
#include <utility>

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "platform/forks.hpp"
#include "platform/threads.hpp"
#include "platform/windows/native.hpp"

namespace cpabe::os {

bool has_enough_stack() {
  ULONG_PTR lowest = 0, highest = 0;
  GetCurrentThreadStackLimits(&lowest, &highest);
  return reinterpret_cast<ULONG_PTR>(&lowest) - lowest >= Thread::stack_size / 8 * 7;
}

bool has_enough_stack_at_start() { return has_enough_stack(); }

// Windows has neither cancellation nor forks.
WithoutCancellation::WithoutCancellation() = default;
WithoutCancellation::~WithoutCancellation() = default;
void ForkDelay::hold() { is_held_ = true; }
bool ForkDelay::release() { return std::exchange(is_held_, false); }

Allowance process_allowance() {
  DWORD_PTR allowed = 0, all = 0;
  MEMORYSTATUSEX memory{};
  memory.dwLength = sizeof memory;
  // The mask is empty for a process that spans several groups of 64.
  const bool has_mask =
      GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) != 0 && allowed != 0;
  return {has_mask ? static_cast<DWORD>(std::popcount(allowed))
                   : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS),
          GlobalMemoryStatusEx(&memory) != 0 ? memory.ullTotalPhys : Allowance::unlimited};
}

// This is the clock that dates files.
Clock::Time SystemClock::now() const {
  FILETIME time;
  GetSystemTimeAsFileTime(&time);
  constexpr std::int64_t ticks_until_1970 = 116'444'736'000'000'000;
  return Time(
      std::chrono::nanoseconds(100 * (std::bit_cast<std::int64_t>(time) - ticks_until_1970)));
}

std::string processor_name() {
  return printable(from_environment("PROCESSOR_IDENTIFIER").value_or("unknown"));
}

// The last value of each is kept, in memory that is wiped.
const char* variable(const char* name) {
  static std::mutex mutex;
  static std::map<std::string, SecretBytes> values;
  const std::wstring wide_name = windows::to_wide(name).value_or(L"");
  SecretVector<wchar_t> wide(GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0));
  if (wide.empty()) return nullptr;
  GetEnvironmentVariableW(wide_name.c_str(), wide.data(), static_cast<DWORD>(wide.size()));
  SecretBytes text(3 * wide.size());
  WideCharToMultiByte(CP_UTF8, 0, wide.data(), -1, reinterpret_cast<char*>(text.data()),
                      static_cast<int>(text.size()), nullptr, nullptr);
  const std::lock_guard lock(mutex);
  SecretBytes& kept = values[name];
  if (kept != text) kept = text;
  return text_of(kept).data();
}

}  // namespace cpabe::os
