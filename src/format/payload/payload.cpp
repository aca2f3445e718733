#include "format/payload/payload.hpp"

#include <utility>

#include "base/transcript.hpp"
#include "format/payload/frames.hpp"
#include "format/payload/realigner.hpp"

namespace cpabe::format {
namespace {

struct Piece {
  std::uint64_t offset;
  ByteView bytes;
};

// The plaintext from some offset on, in pieces that are each verified. The first may begin earlier.
// After PayloadDamage they go on with the next that is intact.
class ChunkPieces {
 public:
  ChunkPieces(const Secret& key, io::Lookahead& in, std::uint64_t offset)
      : chunks_(key, in), to_skip_(offset / chunk_size * chunk_size) {}

  std::optional<Piece> next() {
    chunks_.skip(std::exchange(to_skip_, 0));
    const std::uint64_t offset = chunks_.position();
    const std::size_t size = chunks_.read_some(plain_.resize(chunk_size));
    return size == 0 ? std::nullopt : std::optional(Piece{offset, plain_.view().first(size)});
  }

 private:
  ChunkReader chunks_;
  std::uint64_t to_skip_;
  io::Buffer plain_{chunk_size};
};

class FramePieces {
 public:
  FramePieces(const Secret& key, io::Lookahead& in, std::uint64_t offset)
      : frames_(key, in), first_index_(offset / frame_size) {}

  std::optional<Piece> next() {
    const auto index = frames_.next(packed_, first_index_);
    if (!index) return std::nullopt;
    return Piece{*index * frame_size, decompressor_.unpack(packed_.view())};
  }

 private:
  FrameReader frames_;
  std::uint64_t first_index_;
  io::Buffer packed_{max_packed_size};
  Decompressor decompressor_;
};

void write_zeros(io::Sink& out, std::uint64_t count) {
  const Bytes zeros(chunk_size);
  while (count > 0) {
    const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(count, zeros.size()));
    out.write(ByteView(zeros).first(size));
    count -= size;
  }
}

template <class Pieces>
std::uint64_t copy_extent(Pieces pieces, io::Sink& out, Extent wanted, std::vector<Extent>* gaps) {
  const std::uint64_t end =
      wanted.offset + std::min(wanted.length, Extent::to_the_end - wanted.offset);
  std::uint64_t position = wanted.offset;
  for (bool lost = false; position < end;) {
    std::optional<Piece> piece;
    try {
      piece = pieces.next();
    } catch (const PayloadDamage& damage) {
      if (gaps == nullptr) throw;
      if (damage.only_surplus && !lost) {
        gaps->push_back({position, 0});
        break;
      }
      lost = true;
      continue;
    }
    if (!piece) {
      if (lost) gaps->push_back({position, Extent::to_the_end});
      break;
    }
    lost = false;
    if (piece->offset > position) {
      if (gaps == nullptr) throw PayloadDamage("damaged: a compressed frame is too short");
      gaps->push_back({position, std::min(piece->offset, end) - position});
      write_zeros(out, gaps->back().length);
      position += gaps->back().length;
    }
    const std::uint64_t stop = std::min(piece->offset + piece->bytes.size(), end);
    if (stop <= position) continue;
    out.write(piece->bytes.subspan(static_cast<std::size_t>(position - piece->offset),
                                   static_cast<std::size_t>(stop - position)));
    position = stop;
  }
  return position - wanted.offset;
}

}  // namespace

PayloadFormat PayloadFormat::fresh(bool compressed) {
  PayloadFormat format{compressed};
  fill_random(format.nonce);
  return format;
}

Payload::Payload(const PayloadFormat& format, const Secret& file_key)
    : compressed_(format.compressed),
      key_(Transcript("payload")
               .bytes(file_key)
               .bytes(format.nonce)
               .text(cipher_name)
               .text(format.compression_name())
               .secret()) {}

void Payload::encrypt(io::Source& in, io::Sink& out, int compression_level) const {
  io::Lookahead source(in);
  if (compressed_) return compress_frames(key_, compression_level, source, out);
  seal_chunks(key_, source, out);
}

void Payload::decrypt(io::Lookahead& in, io::Sink& out) const {
  if (compressed_) return decompress_frames(key_, in, out);
  open_chunks(key_, in, out);
}

std::uint64_t Payload::extract(io::Lookahead& in, io::Sink& out, Extent wanted,
                               std::vector<Extent>* gaps) const {
  if (compressed_) return copy_extent(FramePieces(key_, in, wanted.offset), out, wanted, gaps);
  return copy_extent(ChunkPieces(key_, in, wanted.offset), out, wanted, gaps);
}

std::uint64_t Payload::salvage(io::Lookahead& in, bool from_armor, io::Sink& out, Extent wanted,
                               std::vector<Extent>& gaps) const {
  Realigner realigner(key_, in, from_armor);
  io::Lookahead realigned(realigner);
  const std::uint64_t size = extract(realigned, out, wanted, &gaps);
  if (gaps.empty() && realigner.dropped_surplus()) gaps.push_back({wanted.offset + size, 0});
  // A lost digit of armor leaves stray bits at the end, which are no damage of their own.
  if (from_armor && gaps.size() > 1 && gaps.back().length == 0) gaps.pop_back();
  return size;
}

void Payload::rekey(io::Lookahead& in, const Payload& target, io::Sink& out) const {
  if (compressed_) return rekey_frames(key_, in, target.key_, out);
  ChunkReader plain(key_, in);
  target.encrypt(plain, out, 0);
}

std::optional<std::uint64_t> content_size(std::uint64_t payload_size) {
  const std::uint64_t chunks = (payload_size + sealed_chunk_size - 1) / sealed_chunk_size;
  if (chunks == 0) return std::nullopt;
  const std::uint64_t last = payload_size - (chunks - 1) * sealed_chunk_size;
  if (last < tag_size + (chunks == 1 ? 0 : 1)) return std::nullopt;
  return payload_size - chunks * tag_size;
}

std::uint64_t payload_size_for(std::uint64_t content_size) {
  return content_size +
         tag_size * std::max<std::uint64_t>((content_size + chunk_size - 1) / chunk_size, 1);
}

}  // namespace cpabe::format
