#include <unistd.h>

#include "platform/posix/native.hpp"
#include "platform/posix/signals.hpp"
#include "platform/process.hpp"

namespace cpabe::os {

std::optional<SecretBytes> ask_in_secret(const std::string& prompt) {
  const Descriptor terminal = open_file("/dev/tty", O_RDWR);
  if (!terminal) return std::nullopt;
  const HiddenTyping hidden(terminal.get(), prompt);
  SecretBytes line;
  for (std::uint8_t byte = 0;;) {
    const ssize_t count = read(terminal.get(), &byte, 1);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw system_failure("read", "the terminal");
    if (count == 0) throw Error(Reason::system, "no passphrase was typed", "run this again");
    if (byte == '\n') return line;
    line.push_back(byte);
  }
}

}  // namespace cpabe::os
