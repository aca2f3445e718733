// The messages between age and a plugin, each in the form of an age stanza (C2SP, age-plugin.md).
#pragma once

#include <string>
#include <vector>

#include "io/stream.hpp"

namespace cpabe::format {

// An argument may be an identity, and a body a file key or a passphrase.
struct AgeMessage {
  std::vector<SecretBytes> words;  // the command, and then its arguments
  SecretBytes body = {};

  std::string_view word(std::size_t index) const {
    return index < words.size() ? text_of(words[index]) : "";
  }
};

class AgeChannel {
 public:
  AgeChannel(io::Source& in, io::Sink& out) : in_(in), out_(out) {}

  // Throws for what is malformed or cut short, and once 64 MiB have come in all.
  AgeMessage receive();
  // `line` is the command and its arguments.
  void send(const std::string& line, ByteView body = {});

 private:
  SecretBytes read_line();

  io::Source& in_;
  io::Sink& out_;
  SecretBytes buffer_ = SecretBytes(4096);
  ByteView unread_;
  std::size_t received_ = 0;
};

}  // namespace cpabe::format
