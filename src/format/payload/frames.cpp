#include "format/payload/frames.hpp"

#include <zstd.h>

#include <new>
#include <utility>

#include "base/threads.hpp"
#include "base/transcript.hpp"

namespace cpabe::format {
namespace {

// Each thread costs a few mebibytes, and only the slow levels keep more threads busy.
constexpr unsigned most_frame_threads = 4;

constexpr std::size_t marker_size = 8, index_size = 8, length_size = 4;
constexpr std::size_t prefix_size = marker_size + index_size + length_size;
static_assert(ZSTD_COMPRESSBOUND(frame_size) <= max_packed_size);

std::uint64_t marker_for(const ChunkCipher& cipher) {
  const Secret digest = Transcript("frame-marker").bytes(cipher.stream_secret()).secret();
  return load_big_endian(ByteView(digest).first(marker_size));
}

PayloadDamage bad_frame() {
  return PayloadDamage("damaged: its compressed contents are malformed");
}

class FrameWriter {
 public:
  FrameWriter(const ChunkCipher& cipher, io::Sink& out)
      : chunks_(cipher, out), marker_(marker_for(cipher)) {}

  void write(ByteView packed) {
    std::array<std::uint8_t, prefix_size> prefix;
    store_big_endian(MutableBytes(prefix).first(marker_size), marker_);
    store_big_endian(MutableBytes(prefix).subspan(marker_size, index_size), index_++);
    store_big_endian(MutableBytes(prefix).last(length_size), packed.size());
    chunks_.write(prefix);
    chunks_.write(packed);
  }

  void finish() { chunks_.finish(); }

 private:
  ChunkWriter chunks_;
  std::uint64_t marker_, index_ = 0;
};

class Packer final : public Worker {
 public:
  Packer(io::Source& in, FrameWriter& out, int level) : in_(in), out_(out), level_(level) {
    if (!context_) throw std::bad_alloc();
  }

  bool take() override {
    plain_.fill_from(in_);
    return plain_.view().size() == frame_size;
  }

  void work() override {
    const ByteView plain = plain_.view();
    const MutableBytes room = packed_.resize(ZSTD_compressBound(plain.size()));
    const std::size_t size = ZSTD_compressCCtx(context_.get(), room.data(), room.size(),
                                               plain.data(), plain.size(), level_);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // with room enough, nothing else can fail
    packed_.resize(size);
  }

  void deliver() override {
    if (!plain_.view().empty()) out_.write(packed_.view());
  }

 private:
  io::Source& in_;
  FrameWriter& out_;
  int level_;
  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(),
                                                                   ZSTD_freeCCtx};
  io::Buffer plain_{frame_size}, packed_{max_packed_size};
};

class Unpacker final : public Worker {
 public:
  Unpacker(FrameReader& in, io::Sink& out, std::uint64_t& written)
      : in_(in), out_(out), written_(written) {}

  bool take() override {
    index_.reset();
    if (in_.passes_padding()) return true;  // all of it would be too much for one job
    index_ = in_.next(packed_);
    return index_.has_value();
  }

  void work() override {
    if (index_) plain_ = decompressor_.unpack(packed_.view());
  }

  void deliver() override {
    if (!index_) return;
    if (written_ != *index_ * frame_size) throw bad_frame();  // only the last may be short
    out_.write(plain_);
    written_ += plain_.size();
  }

 private:
  FrameReader& in_;
  io::Sink& out_;
  std::uint64_t& written_;
  std::optional<std::uint64_t> index_;
  io::Buffer packed_{max_packed_size};
  Decompressor decompressor_;
  ByteView plain_;
};

}  // namespace

Flow compressing_frames(const ChunkCipher& cipher, int level, io::Source& in, io::Sink& out) {
  const auto source = std::make_shared<io::Lookahead>(in);  // which reads nothing after the end
  const auto frames = std::make_shared<FrameWriter>(cipher, out);
  const unsigned threads = level > default_compression_level ? max_threads : most_frame_threads;
  return Flow(threads, frame_size,
              [=] { return std::make_unique<Packer>(*source, *frames, level); })
      .then([=] { frames->finish(); });
}

Flow decompressing_frames(const ChunkCipher& cipher, io::Lookahead& in, io::Sink& out) {
  const auto frames = std::make_shared<FrameReader>(cipher, in);
  const auto written = std::make_shared<std::uint64_t>(0);
  // A frame's two ends each take a whole chunk.
  return {most_frame_threads, (max_packed_size / chunk_size + 3) * cipher.sealed_size(),
          [=, &out] { return std::make_unique<Unpacker>(*frames, out, *written); }};
}

void rekey_frames(const ChunkCipher& cipher, io::Lookahead& in, const ChunkCipher& target,
                  io::Sink& out) {
  FrameReader reader(cipher, in);
  FrameWriter writer(target, out);
  for (io::Buffer packed(max_packed_size); reader.next(packed);) writer.write(packed.view());
  writer.finish();
}

FrameReader::FrameReader(const ChunkCipher& cipher, io::Lookahead& in)
    : chunks_(cipher, in), marker_(marker_for(cipher)) {}

void FrameReader::read_exactly(MutableBytes out) {
  if (chunks_.read(out) < out.size()) throw bad_frame();
}

bool FrameReader::find_marker() {
  std::uint64_t window = 0;
  for (std::size_t count = 1;; ++count) {
    std::array<std::uint8_t, 1> byte;
    if (chunks_.read_some(byte) == 0) {
      if (count == 1 || lost_) return false;
      throw bad_frame();
    }
    window = window << 8 | byte[0];
    if (count >= marker_size && window == marker_) return true;
    if (count >= marker_size && !lost_) throw bad_frame();
  }
}

std::optional<std::uint64_t> FrameReader::next(io::Buffer& packed, std::uint64_t least_index) {
  try {
    while (find_marker()) {
      std::array<std::uint8_t, index_size + length_size> fields;
      read_exactly(fields);
      const std::uint64_t index = load_big_endian(ByteView(fields).first(index_size));
      const std::uint64_t length = load_big_endian(ByteView(fields).last(length_size));
      // No more frames can have been lost than there was room for.
      const std::uint64_t latest = lost_ ? chunks_.position() / prefix_size : expected_index_;
      if (index < expected_index_ || index > latest || length > max_packed_size) throw bad_frame();
      lost_ = false;
      expected_index_ = index + 1;
      if (index >= least_index) {
        read_exactly(packed.resize(static_cast<std::size_t>(length)));
        return index;
      }
      if (chunks_.skip(length) < length) throw bad_frame();
    }
    return std::nullopt;
  } catch (const PayloadDamage&) {
    lost_ = true;
    throw;
  }
}

Decompressor::Decompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

// In one pass the library works inside our buffer, so no window that a frame declares is allocated.
ByteView Decompressor::unpack(ByteView packed) {
  // Some builds of it also take the formats from before RFC 8878, with decoders of their own.
  if (!text_of(packed).starts_with("\x28\xb5\x2f\xfd")) throw bad_frame();
  const auto declared = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (declared == 0 || declared > frame_size ||
      ZSTD_findFrameCompressedSize(packed.data(), packed.size()) != packed.size()) {
    throw bad_frame();
  }
  const MutableBytes plain = plain_.resize(static_cast<std::size_t>(declared));
  if (ZSTD_decompressDCtx(context_.get(), plain.data(), plain.size(), packed.data(),
                          packed.size()) != declared) {
    throw bad_frame();
  }
  return plain;
}

}  // namespace cpabe::format
