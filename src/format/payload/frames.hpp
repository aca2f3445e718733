// Compression, inside the encryption: independent zstd frames of a fixed input size.
//
// A frame's prefix is a marker, its index and its length. The length lets a reader skip; the other
// two let it find its place again after damage. The marker is secret, so no content can imitate it.
#pragma once

#include "format/payload/chunks.hpp"

struct ZSTD_DCtx_s;

namespace cpabe::format {

inline constexpr std::size_t frame_size = std::size_t{1} << 20;
inline constexpr std::size_t max_packed_size = frame_size + 8192;  // above ZSTD_compressBound
inline constexpr int default_compression_level = 3, max_compression_level = 19;

Flow compressing_frames(const ChunkCipher& cipher, int level, io::Source& in, io::Sink& out);
Flow decompressing_frames(const ChunkCipher& cipher, io::Lookahead& in, io::Sink& out);
// From one key to another, with no decompression. The marker changes, so it is not for signed ones.
void rekey_frames(const ChunkCipher& cipher, io::Lookahead& in, const ChunkCipher& target,
                  io::Sink& out);

class FrameReader {
 public:
  FrameReader(const ChunkCipher& cipher, io::Lookahead& in);

  // Reads the first frame of at least that index, and returns its own; nothing at the end. After
  // throwing PayloadDamage it goes on with the next frame that it can find.
  std::optional<std::uint64_t> next(io::Buffer& packed, std::uint64_t least_index = 0);
  bool passes_padding() { return chunks_.passes_padding(); }

 private:
  bool find_marker();
  void read_exactly(MutableBytes out);

  ChunkReader chunks_;
  std::uint64_t marker_, expected_index_ = 0;
  bool lost_ = false;
};

class Decompressor {
 public:
  Decompressor();

  // The view lasts until the next call.
  ByteView unpack(ByteView packed);

 private:
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  io::Buffer plain_{frame_size};
};

}  // namespace cpabe::format
