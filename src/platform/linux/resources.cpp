#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/linux/kernel_files.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"
#include "platform/services.hpp"

namespace cpabe::os {
namespace {

// Words such as "max" and "-1" mean that there is no limit.
std::uint64_t limit_in(std::string_view word) {
  return parse_decimal(trimmed(word)).value_or(Allowance::unlimited);
}

std::uint64_t processors_for(std::uint64_t quota, std::uint64_t period) {
  if (quota == Allowance::unlimited || period == 0) return Allowance::unlimited;
  return quota / period + (quota % period != 0 ? 1 : 0);
}

// `controller` is empty in version 2.
void apply_limits(const std::string& group, std::string_view controller, Allowance& allowance) {
  const auto limit = [&](const char* file) { return limit_in(kernel_file(group + file)); };
  Allowance own;
  if (controller == "cpu") {
    own.processors = processors_for(limit("/cpu.cfs_quota_us"), limit("/cpu.cfs_period_us"));
  } else if (controller == "memory") {
    own.memory = limit("/memory.limit_in_bytes");
  } else {
    const std::string both = kernel_file(group + "/cpu.max");
    const std::size_t space = std::min(both.find(' '), both.size());
    own = {processors_for(limit_in(both.substr(0, space)), limit_in(both.substr(space))),
           limit("/memory.max")};
  }
  allowance = {std::min(allowance.processors, own.processors),
               std::min(allowance.memory, own.memory)};
}

}  // namespace

std::string kernel_file(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  for (std::array<char, 1024> piece; file && !std::feof(file.get()) && !std::ferror(file.get());)
    text.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
  return text;
}

Allowance control_group_allowance(const std::string& root) {
  Allowance allowance;
  const std::string membership = kernel_file(root + "/proc/self/cgroup");
  // Each line is ID:CONTROLLER,CONTROLLER:PATH, as cgroups(7) describes.
  for (const std::string_view line : split(membership, '\n')) {
    const std::size_t first = line.find(':'), second = line.find(':', first + 1);
    if (second == line.npos) continue;
    for (const std::string_view controller :
         split(line.substr(first + 1, second - first - 1), ',')) {
      if (!controller.empty() && controller != "cpu" && controller != "memory") continue;
      const std::string mount = root + "/sys/fs/cgroup/" + std::string(controller);
      std::string_view path = line.substr(second + 1);
      for (; path.size() > 1 && path[0] == '/'; path = path.substr(0, path.rfind('/'))) {
        apply_limits(mount + std::string(path), controller, allowance);
      }
      apply_limits(mount, controller, allowance);
    }
  }
  return allowance;
}

Allowance process_allowance() {
  const Allowance group = control_group_allowance();
  cpu_set_t allowed;
  const long processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                              ? CPU_COUNT(&allowed)
                              : sysconf(_SC_NPROCESSORS_ONLN);
  const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                        static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  return {std::min(group.processors, static_cast<std::uint64_t>(processors)),
          std::min({group.memory, physical, soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)})};
}

std::uint64_t spare_descriptors() {
  const std::uint64_t limit = soft_limit(RLIMIT_NOFILE);
  constexpr const char* listing = "/proc/self/fd";
  return limit - std::min<std::uint64_t>(limit, may_read(listing) ? names_in(listing).size() : 0);
}

// Each doubling of a table that threads share waits for all processors, for 10 ms or more.
void make_room_for_descriptors(std::size_t count) {
  const Descriptor any = open_file("/", Open::as_anchor);
  const auto highest = std::min<std::uint64_t>(any.get() + count, soft_limit(RLIMIT_NOFILE) - 1);
  const Descriptor last(fcntl(any.get(), F_DUPFD_CLOEXEC, static_cast<int>(highest)));
}

// Linux may queue a new thread behind its parent for milliseconds, while another processor idles.
void extras::start_on_another_processor(pthread_t thread) {
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  if (pthread_setaffinity_np(thread, sizeof others, &others) != 0) return;
  pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

// A coroutine's stack lies outside the thread's, and so counts as too small.
bool has_enough_stack() {
  struct Bounds {
    std::uintptr_t lowest = 0;
    std::size_t size = 0;
  };
  thread_local const Bounds stack = [] {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return Bounds();
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return Bounds{reinterpret_cast<std::uintptr_t>(lowest), size};
  }();
  const auto left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack.lowest;
  return left <= stack.size && left >= Thread::stack_size / 8 * 7;
}

Clock::Time SystemClock::now() const {
  timespec time{};
  clock_gettime(CLOCK_REALTIME_COARSE, &time);
  return Time(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

// Linux gives no name for most ARM processors, only the number of their design.
std::string processor_name() {
  const std::string info = kernel_file("/proc/cpuinfo");
  for (const std::string_view line : split(info, '\n')) {
    const std::string value(trimmed(line.substr(line.find(':') + 1)));
    if (line.starts_with("model name")) return printable(value);
    if (line.starts_with("CPU part")) return "CPU part " + printable(value);
  }
  return "unknown";
}

#if defined(__aarch64__) || defined(__arm__)
bool has_neon() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMD) != 0;
#else
  return (getauxval(AT_HWCAP) & HWCAP_ARM_NEON) != 0;
#endif
}
#endif

const char* variable(const char* name) { return secure_getenv(name); }

}  // namespace cpabe::os
