// An unnamed temporary file, which keeps a copy of a stream so that it can be read again. It is for
// bytes that are no secret.
#pragma once

#include <cstdio>

#include "io/stream.hpp"

namespace cpabe::io {

class Spool final : public Source, public Sink {
 public:
  Spool();

  void write(ByteView bytes) override;

  std::size_t read_some(MutableBytes out) override;
  std::optional<std::uint64_t> remaining() const override { return size_ - position_; }
  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uint64_t size_ = 0, position_ = 0;
};

}  // namespace cpabe::io
