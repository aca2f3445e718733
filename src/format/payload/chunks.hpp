// A stream as independent chunks.
#pragma once

#include "base/pipeline.hpp"
#include "format/payload/block_digest.hpp"
#include "format/payload/chunk_cipher.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

// Whole streams, on several threads. Only chunks that verify are written. When the input pauses,
// every chunk goes out that is known not to be the last. The same threads give `digest`, if there
// is one, the plain stream.
Flow sealing_chunks(const ChunkCipher& cipher, io::Source& in, io::Sink& out,
                    BlockDigest* digest = nullptr);
Flow opening_chunks(const ChunkCipher& cipher, io::Lookahead& in, io::Sink& out,
                    BlockDigest* digest = nullptr);
// From one key to another, with each chunk's padding and signature as they were.
Flow resealing_chunks(const ChunkCipher& cipher, io::Lookahead& in, const ChunkCipher& target,
                      io::Sink& out);

// The cipher must outlive this, and so for the reader.
class ChunkWriter final : public io::Sink {
 public:
  ChunkWriter(const ChunkCipher& cipher, io::Sink& out) : cipher_(cipher), out_(out) {}

  void write(ByteView bytes) override;
  void finish();

 private:
  void add(ByteView bytes);
  void flush(bool last);

  const ChunkCipher& cipher_;
  io::Sink& out_;
  std::uint64_t index_ = 0, real_size_ = 0;
  SecretBytes plain_;
  Bytes sealed_;
};

class ChunkReader final : public io::Source {
 public:
  ChunkReader(const ChunkCipher& cipher, io::Lookahead& in) : cipher_(cipher), in_(in) {}

  // In the plain stream. After damage, that of the next chunk.
  std::uint64_t position() const { return next_index_ * chunk_size - unread_to_chunk_end_; }

  // Reads from one chunk at a time.
  std::size_t read_some(MutableBytes out) override;
  // Chunks that are skipped whole are not opened. The last always is, to show that it is the last.
  // Padding that is skipped so counts as a part of the stream.
  std::uint64_t skip(std::uint64_t count) override;
  // Whether it has read a further chunk, and that held nothing but padding.
  bool passes_padding();

 private:
  void fetch();
  void open_fetched();
  std::size_t consume(std::uint64_t count);

  const ChunkCipher& cipher_;
  io::Lookahead& in_;
  io::Buffer sealed_{cipher_.sealed_size()}, plain_{cipher_.sealed_size()};
  ByteView unread_;
  std::uint64_t next_index_ = 0;
  std::size_t unread_to_chunk_end_ = 0;
  bool ended_ = false, in_padding_ = false;
  std::optional<PayloadDamage> wrong_end_;  // to be thrown once the last good chunk is read
};

}  // namespace cpabe::format
