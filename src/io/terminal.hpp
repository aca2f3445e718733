#pragma once

#include "io/stream.hpp"

namespace cpabe::io {

// Passes text on, and throws at the first write that holds anything else.
class TextOnlySink final : public Sink {
 public:
  explicit TextOnlySink(Sink& inner) : inner_(inner) {}

  void write(ByteView bytes) override;
  void finish() const;

 private:
  Sink& inner_;
  SecretBytes pending_;  // perhaps the start of a character
};

}  // namespace cpabe::io
