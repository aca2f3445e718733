// The process and its limits, on a POSIX system that has none of Linux's extras.
#include "platform/process.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"
#include "platform/services.hpp"

namespace cpabe::os {

bool extras::make_pipe(std::array<int, 2>& ends) {
  if (pipe(ends.data()) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

void extras::start_on_another_processor(pthread_t /*thread*/) {}
void extras::tune_process() {}
bool extras::is_from_terminal(const siginfo_t& signal) { return signal.si_code != SI_USER; }

std::string own_program() {
  const std::string name = extras::started_as;
  return resolved(name.find('/') != name.npos ? name : find_program(name).value_or(name));
}

// ps(1) joins the arguments with spaces, so one that has a space comes out as several.
std::vector<std::vector<std::string>> ancestors() {
  constexpr std::size_t most = 64;
  const std::string table =
      output_of({"/bin/ps", "-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="}).value_or("");
  std::map<std::string_view, std::vector<std::string_view>> by_id;
  for (const std::string_view line : split(table, '\n')) {
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, "");
    if (words.size() > 2) by_id[words[0]] = words;
  }
  std::vector<std::vector<std::string>> all;
  for (auto next = by_id.find(std::to_string(getppid())); next != by_id.end() && all.size() < most;
       next = by_id.find(next->second[1])) {
    all.emplace_back(next->second.begin() + 2, next->second.end());
  }
  return all;
}

// Another process's descriptors are out of reach, but it probably has the same terminal.
void write_to_standard_error_of_parent(const std::string& text) {
  const Descriptor terminal = open_file("/dev/tty", O_WRONLY | O_NONBLOCK);
  [[maybe_unused]] const auto written = write(terminal.get(), text.data(), text.size());
}

Allowance process_allowance() {
  const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                        static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  return {static_cast<std::uint64_t>(sysconf(_SC_NPROCESSORS_ONLN)),
          std::min({physical, soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)})};
}

std::uint64_t spare_descriptors() {
  const std::uint64_t limit = soft_limit(RLIMIT_NOFILE);
  constexpr const char* listing = "/dev/fd";
  return limit - std::min<std::uint64_t>(limit, may_read(listing) ? names_in(listing).size() : 0);
}

void make_room_for_descriptors(std::size_t /*count*/) {}

bool has_enough_stack() {
#ifdef __APPLE__
  const auto top = reinterpret_cast<std::uintptr_t>(pthread_get_stackaddr_np(pthread_self()));
  const auto used = top - reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const std::size_t size = pthread_get_stacksize_np(pthread_self());
  return used <= size && size - used >= Thread::stack_size / 8 * 7;
#else
  return false;  // POSIX does not tell
#endif
}

Clock::Time SystemClock::now() const { return std::chrono::system_clock::now(); }

std::string processor_name() {
  utsname system{};
  return uname(&system) == 0 ? printable(system.machine) : "unknown";
}

#ifdef __aarch64__
bool has_neon() { return true; }  // the ABI needs it
#else
bool has_neon() { return false; }
#endif

const char* variable(const char* name) { return geteuid() == getuid() ? getenv(name) : nullptr; }

}  // namespace cpabe::os
