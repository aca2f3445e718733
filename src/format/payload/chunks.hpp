// A stream as independent ChaCha20-Poly1305 chunks. The nonce is the chunk's index and a flag for
// the last one, so chunks cannot be moved, dropped or added.
#pragma once

#include "base/error.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::size_t chunk_size = std::size_t{64} << 10, tag_size = 16;
inline constexpr std::size_t sealed_chunk_size = chunk_size + tag_size;

// Damage in a payload. A reader that has thrown this can go on with what follows.
class PayloadDamage : public Error {
 public:
  explicit PayloadDamage(const std::string& cause, bool is_only_surplus = false)
      : Error(Reason::payload_damaged, cause), only_surplus(is_only_surplus) {}

  bool only_surplus;  // the payload is whole, but something follows it
};

// Whether a reader would take these bytes for that chunk.
bool chunk_verifies(const Secret& key, std::uint64_t index, bool at_end, ByteView sealed);

// Whole streams, on several threads. Only chunks that verify are written. When the input pauses,
// every chunk goes out that is known not to be the last.
void seal_chunks(const Secret& key, io::Lookahead& in, io::Sink& out);
void open_chunks(const Secret& key, io::Lookahead& in, io::Sink& out);

class ChunkWriter final : public io::Sink {
 public:
  ChunkWriter(const Secret& key, io::Sink& out) : key_(key), out_(out) {}

  void write(ByteView bytes) override;
  void finish() { flush(true); }

 private:
  void flush(bool last);

  Secret key_;
  io::Sink& out_;
  std::uint64_t index_ = 0;
  SecretBytes plain_;
  Bytes sealed_;
};

class ChunkReader final : public io::Source {
 public:
  ChunkReader(const Secret& key, io::Lookahead& in) : key_(key), in_(in) {}

  // In the plain stream. After damage, that of the next chunk.
  std::uint64_t position() const { return next_index_ * chunk_size - unread_to_chunk_end_; }

  // Reads from one chunk at a time.
  std::size_t read_some(MutableBytes out) override;
  // Chunks that are skipped whole are not opened. The last always is, to show that it is the last.
  std::uint64_t skip(std::uint64_t count) override;

 private:
  void fetch();
  void open_fetched();
  std::size_t consume(std::uint64_t count);

  Secret key_;
  io::Lookahead& in_;
  io::Buffer sealed_{sealed_chunk_size}, plain_{chunk_size};
  ByteView unread_;
  std::uint64_t next_index_ = 0;
  std::size_t unread_to_chunk_end_ = 0;
  bool ended_ = false;
  std::optional<PayloadDamage> wrong_end_;  // to be thrown once the last good chunk is read
};

}  // namespace cpabe::format
