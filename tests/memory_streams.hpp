// Streams in memory, for the unit tests and the fuzzers.
#pragma once

#include "io/stream.hpp"

namespace cpabe::testing {

// A file, or a pipe that gives at most `pipe_read` bytes at a time.
class MemorySource final : public io::Source {
 public:
  MemorySource(ByteView bytes, bool seekable, std::size_t pipe_read = 7'001)
      : rest_(bytes), seekable_(seekable), pipe_read_(pipe_read) {}

  std::size_t read_some(MutableBytes out) override {
    const std::size_t count =
        std::min({out.size(), rest_.size(), seekable_ ? rest_.size() : pipe_read_});
    std::copy_n(rest_.begin(), count, out.begin());
    rest_ = rest_.subspan(count);
    bytes_read += count;
    return count;
  }

  std::optional<std::uint64_t> remaining() const override {
    return seekable_ ? std::optional<std::uint64_t>(rest_.size()) : std::nullopt;
  }

  std::uint64_t skip(std::uint64_t count) override {
    if (!seekable_) return Source::skip(count);
    count = std::min<std::uint64_t>(count, rest_.size());
    rest_ = rest_.subspan(static_cast<std::size_t>(count));
    return count;
  }

  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override {
    if (!seekable_) return Source::read_ahead(offset, out);
    const auto start = static_cast<std::size_t>(std::min<std::uint64_t>(offset, rest_.size()));
    return io::BytesSource(rest_.subspan(start)).read(out);
  }

  std::size_t bytes_read = 0;

 private:
  ByteView rest_;
  bool seekable_;
  std::size_t pipe_read_;
};

struct MemorySink final : io::Sink {
  void write(ByteView more) override { append(bytes, more); }
  Bytes bytes;
};

}  // namespace cpabe::testing
