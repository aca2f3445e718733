#include "platform/process.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.hpp"
#include "platform/linux/kernel_files.hpp"
#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {

void extras::tune_process() {
  prctl(PR_SET_DUMPABLE, 0);  // a core that is piped to a program ignores the limit on cores
  // Each file's buffers would otherwise go back to the kernel, and fault in again for the next.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

bool extras::make_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }

bool extras::is_from_terminal(const siginfo_t& signal) { return signal.si_code == SI_KERNEL; }

std::string own_program() { return resolved("/proc/self/exe"); }

std::vector<std::vector<std::string>> ancestors() {
  constexpr std::size_t most = 64;
  std::vector<std::vector<std::string>> all;
  for (std::string id = std::to_string(getppid()); id != "0" && all.size() < most;) {
    const std::string line = kernel_file("/proc/" + id + "/cmdline"),
                      status = kernel_file("/proc/" + id + "/stat");
    // "ID (NAME) STATE PARENT ...", where the name may hold anything.
    const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
    if (line.empty() || fields.size() < 3) break;
    const auto arguments = split(std::string_view(line).substr(0, line.size() - 1), '\0');
    all.emplace_back(arguments.begin(), arguments.end());
    id = fields[2];
  }
  return all;
}

void write_to_standard_error_of_parent(const std::string& text) {
  const Path path("/proc/" + std::to_string(getppid()) + "/fd/2");
  // A regular file would be opened at a position of its own, and the two writers would collide.
  if (status_of(path).value_or(Status()).type != Status::Type::pipe_or_terminal) return;
  const Descriptor errors = open_file(path, O_WRONLY | O_NOCTTY | O_NONBLOCK);
  [[maybe_unused]] const auto written = write(errors.get(), text.data(), text.size());
}

}  // namespace cpabe::os
