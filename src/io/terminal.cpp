#include "io/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.hpp"
#include "io/interrupts.hpp"
#include "io/system.hpp"

namespace cpabe::io {
namespace {

Error binary_refused() {
  return {Failure::usage, "the contents are not plain text, so they are not written to a terminal",
          "name a file with -o, or pipe the output to a program"};
}

}  // namespace

std::optional<SecretBytes> ask_in_secret(const std::string& prompt) {
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal) return std::nullopt;
  const HiddenTyping hidden(terminal.get());
  write_all(terminal.get(), bytes_of(prompt), "the terminal");
  SecretBytes line;
  for (std::uint8_t byte = 0;;) {
    const ssize_t count = read(terminal.get(), &byte, 1);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw system_failure("read", "the terminal");
    if (count == 0) throw Error(Failure::system, "no passphrase was typed", "run this again");
    if (byte == '\n') return line;
    line.push_back(byte);
  }
}

void TextOnlySink::write(ByteView bytes) {
  append(pending_, bytes);
  std::string_view rest = text_of(pending_);
  while (!rest.empty()) {
    const auto [c, size] = first_code_point(rest);
    if (c == CodePoint::invalid && rest.size() < 4 && bytes_of(rest)[0] >= 0xc2) break;
    const bool layout = c == '\n' || c == '\r' || c == '\t' || c == '\f';
    const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    if (c == CodePoint::invalid || (control && !layout)) throw binary_refused();
    rest.remove_prefix(size);
  }
  inner_.write(ByteView(pending_).first(pending_.size() - rest.size()));
  pending_.erase(pending_.begin(), pending_.end() - static_cast<std::ptrdiff_t>(rest.size()));
}

void TextOnlySink::finish() const {
  if (!pending_.empty()) throw binary_refused();
}

}  // namespace cpabe::io
