// A digest of a stream that many threads can compute: the hash of the hashes of its blocks.
#pragma once

#include "base/transcript.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

// Give it the stream by `write` or by `add`, and never by both.
class BlockDigest final : public io::Sink {
 public:
  // Of a piece of the stream. Only the last piece may end inside a block.
  struct Hashes {
    explicit Hashes(ByteView piece = {});

    SecretBytes bytes;
    std::size_t piece_size;
  };

  void add(const Hashes& hashes);
  void write(ByteView bytes) override;

  std::uint64_t size() const { return size_ + unhashed_.size(); }
  Digest finish();

  static Digest of(ByteView whole);

 private:
  Transcript transcript_{"vault-contents"};
  std::uint64_t size_ = 0;
  SecretBytes unhashed_;
};

}  // namespace cpabe::format
