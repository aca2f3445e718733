#include "format/age/messages.hpp"

#include "base/base64.hpp"
#include "base/error.hpp"

namespace cpabe::format {
namespace {

constexpr std::size_t columns = 64, bytes_in_a_line = 48;

Error bad_message(const std::string& what) {
  return {Reason::damaged, "the age client's message " + what,
          "this program is to be started by age; see age-plugin-cpabe(1)"};
}

}  // namespace

// It never reads ahead of a newline that has come, because the client may be waiting for an answer.
SecretBytes AgeChannel::read_line() {
  constexpr std::size_t most = std::size_t{64} << 20;
  SecretBytes line;
  while (true) {
    const auto end = std::find(unread_.begin(), unread_.end(), '\n');
    line.insert(line.end(), unread_.begin(), end);
    if (end != unread_.end()) {
      unread_ = {end + 1, unread_.end()};
      return line;
    }
    unread_ = ByteView(buffer_).first(in_.read_some(buffer_));
    if (unread_.empty()) throw bad_message("is cut short");
    if ((received_ += unread_.size()) > most) throw bad_message("is past the limit of 64 MiB");
  }
}

AgeMessage AgeChannel::receive() {
  constexpr std::size_t most_words = 1000;
  const SecretBytes first = read_line();
  if (!text_of(first).starts_with("-> ")) throw bad_message("does not begin with an arrow");
  AgeMessage message{{SecretBytes()}};
  for (const std::uint8_t byte : ByteView(first).subspan(3)) {
    if (byte == ' ' && !message.words.back().empty() && message.words.size() < most_words) {
      message.words.emplace_back();
    } else if (byte > ' ' && byte <= '~') {
      message.words.back().push_back(byte);
    } else {
      throw bad_message("has a malformed argument");
    }
  }
  if (message.words.back().empty()) throw bad_message("has an empty argument");

  for (bool last = false; !last;) {
    SecretBytes line = read_line();
    last = line.size() < columns;
    const bool well_formed = line.size() <= columns && !text_of(line).ends_with('=');
    line.resize((line.size() + 3) / 4 * 4, '=');
    const auto bytes = well_formed ? from_base64(text_of(line)) : std::nullopt;
    if (!bytes) throw bad_message("has a body that is not canonical base64");
    append(message.body, *bytes);
  }
  return message;
}

void AgeChannel::send(const std::string& line, ByteView body) {
  SecretBytes text;
  append(text, bytes_of("-> " + line + "\n"));
  // The last line is short, if need be empty.
  for (std::size_t at = 0; at <= body.size(); at += bytes_in_a_line) {
    const ByteView piece = body.subspan(at, std::min(bytes_in_a_line, body.size() - at));
    append_base64(text, piece);
    text.resize(text.size() - (3 - piece.size() % 3) % 3);
    text.push_back('\n');
  }
  out_.write(text);
}

}  // namespace cpabe::format
