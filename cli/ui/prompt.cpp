#include "cli/ui/prompt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cli/ui/report.hpp"
#include "platform/signals.hpp"
#include "platform/files.hpp"

namespace cpabe::cli {

std::optional<SecretBytes> ask_in_secret(const std::string& prompt) {
  const io::Descriptor terminal = io::open_file("/dev/tty", O_RDWR);
  if (!terminal) return std::nullopt;
  clear_progress();
  const HiddenTyping hidden(terminal.get(), prompt);
  SecretBytes line;
  for (std::uint8_t byte = 0;;) {
    const ssize_t count = read(terminal.get(), &byte, 1);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw io::system_failure("read", "the terminal");
    if (count == 0) throw Error(Reason::system, "no passphrase was typed", "run this again");
    if (byte == '\n') return line;
    line.push_back(byte);
  }
}

}  // namespace cpabe::cli
