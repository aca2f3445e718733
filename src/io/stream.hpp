// Streams of bytes. Failures are thrown as Error.
#pragma once

#include <memory>
#include <optional>

#include "base/bytes.hpp"

namespace cpabe::io {

class Source {
 public:
  virtual ~Source() = default;

  // Returns zero only at the end.
  virtual std::size_t read_some(MutableBytes out) = 0;
  // Whether nothing comes in that time, as from a slow pipe, so that a read may wait for long.
  virtual bool is_silent_for(int /*milliseconds*/) { return false; }
  // That is long enough for a busy writer to get its turn on a processor.
  bool pauses() { return is_silent_for(20); }
  // Known for a regular file, which then skips without reading.
  virtual std::optional<std::uint64_t> remaining() const { return std::nullopt; }
  // Returns less than `count` only at the end.
  virtual std::uint64_t skip(std::uint64_t count);

  // Only where `remaining` is known: reads what lies that far ahead, and takes nothing. Returns
  // less than was asked for only at the end.
  virtual std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const;

  // Returns less than was asked for only at the end.
  std::size_t read(MutableBytes out);
};

class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(ByteView bytes) = 0;
};

// Can look ahead, and reads no further than it is asked to.
class Lookahead final : public Source {
 public:
  explicit Lookahead(Source& inner) : inner_(inner) {}

  // The next `count` bytes, or all that are left. The view lasts until the next call.
  ByteView peek(std::size_t count);
  bool at_end() { return peek(1).empty(); }
  // They are the next to be read.
  void put_back(ByteView bytes);

  std::size_t read_some(MutableBytes out) override;
  bool is_silent_for(int milliseconds) override {
    return held() == 0 && !ended_ && inner_.is_silent_for(milliseconds);
  }
  std::optional<std::uint64_t> remaining() const override;
  std::uint64_t skip(std::uint64_t count) override;
  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override;

 private:
  std::size_t held() const { return buffer_.size() - start_; }

  Source& inner_;
  SecretBytes buffer_;
  std::size_t start_ = 0;
  bool ended_ = false;  // a terminal would go on after its end-of-file key
};

class BytesSource final : public Source {
 public:
  explicit BytesSource(ByteView bytes) : rest_(bytes) {}

  std::size_t read_some(MutableBytes out) override;

 private:
  ByteView rest_;
};

class NullSink final : public Sink {
 public:
  void write(ByteView /*bytes*/) override {}
};

// Gives a sink a copy of all that is read.
class TeeSource final : public Source {
 public:
  TeeSource(Source& inner, Sink& copy) : inner_(inner), copy_(copy) {}

  std::size_t read_some(MutableBytes out) override {
    const std::size_t count = inner_.read_some(out);
    copy_.write(out.first(count));
    return count;
  }

 private:
  Source& inner_;
  Sink& copy_;
};

class TeeSink final : public Sink {
 public:
  TeeSink(Sink& first, Sink& second) : first_(first), second_(second) {}

  void write(ByteView bytes) override {
    first_.write(bytes);
    second_.write(bytes);
  }

 private:
  Sink &first_, &second_;
};

// Room for plaintext. Only what is used is ever touched, or wiped, so a small file stays cheap.
class Buffer {
 public:
  explicit Buffer(std::size_t capacity) : bytes_(new std::uint8_t[capacity]), capacity_(capacity) {}
  ~Buffer() { wipe(bytes_.get(), most_used_); }

  // The contents become whatever the caller writes there.
  MutableBytes resize(std::size_t size);
  void fill_from(Source& source);
  // The same, but once it has `enough` it stops at a pause. Returns whether there was one.
  bool fill_until_pause(Source& source, std::size_t enough);

  ByteView view() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<std::uint8_t[]> bytes_;
  std::size_t capacity_, size_ = 0, most_used_ = 0;
};

void copy(Source& from, Sink& to);

}  // namespace cpabe::io
