#include "format/payload/payload.hpp"

#include <stdexcept>
#include <utility>

#include "base/transcript.hpp"
#include "format/payload/frames.hpp"
#include "format/payload/padding.hpp"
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
  ChunkPieces(const ChunkCipher& cipher, io::Lookahead& in, std::uint64_t offset)
      : chunks_(cipher, in), to_skip_(offset / chunk_size * chunk_size) {}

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
  FramePieces(const ChunkCipher& cipher, io::Lookahead& in, std::uint64_t offset)
      : frames_(cipher, in), first_index_(offset / frame_size) {}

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

// Passes sealed chunks on, which are always written whole.
class TagCollector final : public io::Sink {
 public:
  TagCollector(io::Sink& out, std::size_t sealed_size) : out_(out), sealed_size_(sealed_size) {}

  void write(ByteView chunks) override {
    for (std::size_t end = 0; end < chunks.size();) {
      end = std::min(end + sealed_size_, chunks.size());
      tags_.continued(chunks.first(end).last(tag_size));
    }
    out_.write(chunks);
  }

  Digest digest() { return tags_.digest(); }

 private:
  io::Sink& out_;
  std::size_t sealed_size_;
  Transcript tags_{"chunk-tags"};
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

Secret payload_key(const PayloadFormat& format, const Secret& file_key,
                   const std::optional<std::string>& context) {
  Transcript transcript("payload");
  transcript.bytes(file_key).bytes(format.nonce).text(cipher_name).text(format.compression_name());
  if (format.version() >= 2) {
    transcript.number(format.is_signed ? 1 : 0).number(format.padded ? 1 : 0);
  }
  return format.binding_with(context, file_key).add_to(transcript).secret();
}

std::optional<ChunkSigning> signing_of(const std::optional<SignedStatement>& statement,
                                       std::optional<Signer> signer) {
  if (!statement) return std::nullopt;
  const Certificate& certificate = statement->contents().certificate;
  return ChunkSigning{certificate.authority, statement->digest(), certificate.key,
                      std::move(signer)};
}

}  // namespace

PayloadFormat PayloadFormat::fresh(bool compressed, bool is_signed, bool padded) {
  PayloadFormat format{compressed, {}, is_signed, padded};
  fill_random(format.nonce);
  return format;
}

void PayloadFormat::bind(const Binding& binding, const Secret& file_key) {
  holds = binding.holds;
  context_tag.reset();
  if (binding.context) context_tag = tag_of_context(file_key, *binding.context);
}

Binding PayloadFormat::binding_with(const std::optional<std::string>& context,
                                    const Secret& file_key) const {
  if (context_tag && !context) {
    throw Error(Reason::context_needed, "is bound to a context, and none is given");
  }
  if (context && !context_tag) {
    throw Error(Reason::context_unexpected,
                "is bound to no context, so it may have been put here from anywhere");
  }
  if (context && context_tag != tag_of_context(file_key, *context)) {
    throw Error(Reason::context_differs, "is bound to another context",
                "check the context; if it is right, this was moved here from elsewhere");
  }
  return {holds, context};
}

Payload::Payload(const Secret& key, const PayloadFormat& format,
                 std::optional<SignedStatement> statement, std::optional<Signer> signer)
    : compressed_(format.compressed),
      key_(key),
      statement_(std::move(statement)),
      cipher_(key, format.padded, signing_of(statement_, std::move(signer))) {
  if (format.is_signed != statement_.has_value()) throw std::logic_error("a statement is missing");
  if (statement_ && (statement_->contents().compressed != format.compressed ||
                     statement_->contents().padded != format.padded)) {
    throw Error(Reason::signature_forged,
                "forged: its compression or its padding is not as it was signed");
  }
}

Payload::Payload(const PayloadFormat& format, const Secret& file_key,
                 const std::optional<std::string>& context)
    : Payload(payload_key(format, file_key, context), format, std::nullopt, std::nullopt) {}

Payload::Payload(const PayloadFormat& format, const Secret& file_key, SignedStatement statement,
                 Signer signer, const std::optional<std::string>& context)
    : Payload(payload_key(format, file_key, context), format, std::move(statement),
              std::move(signer)) {}

Payload Payload::open(const PayloadFormat& format, const Secret& file_key, io::Source& in,
                      const std::optional<std::string>& context) {
  if (!format.is_signed) return {format, file_key, context};
  const Secret key = payload_key(format, file_key, context);
  return {key, format, SignedStatement::read(key, in, {format.holds, context}), std::nullopt};
}

std::uint64_t Payload::size_for(std::uint64_t stream_size) const {
  return (statement_ ? statement_->stored_size() : 0) +
         payload_size_for(cipher_.is_padded() ? padded_size(stream_size) : stream_size,
                          cipher_.overhead());
}

Flow Payload::encrypting(io::Source& in, io::Sink& out, int compression_level, Digest* tags) const {
  if (statement_) statement_->write(key_, out);
  const auto chunks = std::make_shared<TagCollector>(out, cipher_.sealed_size());
  return (compressed_ ? compressing_frames(cipher_, compression_level, in, *chunks)
                      : sealing_chunks(cipher_, in, *chunks))
      .then([=] {
        if (tags != nullptr) *tags = chunks->digest();
      });
}

Flow Payload::decrypting(io::Lookahead& in, io::Sink& out) const {
  return compressed_ ? decompressing_frames(cipher_, in, out) : opening_chunks(cipher_, in, out);
}

std::uint64_t Payload::extract(io::Lookahead& in, io::Sink& out, Extent wanted,
                               std::vector<Extent>* gaps) const {
  if (compressed_) return copy_extent(FramePieces(cipher_, in, wanted.offset), out, wanted, gaps);
  return copy_extent(ChunkPieces(cipher_, in, wanted.offset), out, wanted, gaps);
}

std::uint64_t Payload::salvage(io::Lookahead& in, bool from_armor, io::Sink& out, Extent wanted,
                               std::vector<Extent>& gaps) const {
  Realigner realigner(cipher_, in, from_armor);
  io::Lookahead realigned(realigner);
  const std::uint64_t size = extract(realigned, out, wanted, &gaps);
  if (gaps.empty() && realigner.dropped_surplus()) gaps.push_back({wanted.offset + size, 0});
  // A lost digit of armor leaves stray bits at the end, which are no damage of their own.
  if (from_armor && gaps.size() > 1 && gaps.back().length == 0) gaps.pop_back();
  return size;
}

void Payload::rekey(io::Lookahead& in, const PayloadFormat& format, const Secret& file_key,
                    io::Sink& out, const std::optional<std::string>& context) const {
  const Payload target(payload_key(format, file_key, context), format, statement_, std::nullopt);
  if (statement_) statement_->write(target.key_, out);
  if (compressed_ && !statement_) return rekey_frames(cipher_, in, target.cipher_, out);
  if (format.padded != cipher_.is_padded()) {
    ChunkReader stream(cipher_, in);
    return sealing_chunks(target.cipher_, stream, out).run();
  }
  resealing_chunks(cipher_, in, target.cipher_, out).run();
}

std::optional<std::uint64_t> content_size(std::uint64_t payload_size, std::size_t overhead) {
  const std::size_t full = chunk_size + overhead;
  const std::uint64_t chunks = (payload_size + full - 1) / full;
  if (chunks == 0) return std::nullopt;
  const std::uint64_t last = payload_size - (chunks - 1) * full;
  if (last < overhead + (chunks == 1 ? 0 : 1)) return std::nullopt;
  return payload_size - chunks * overhead;
}

std::uint64_t payload_size_for(std::uint64_t content_size, std::size_t overhead) {
  return content_size +
         overhead * std::max<std::uint64_t>((content_size + chunk_size - 1) / chunk_size, 1);
}

}  // namespace cpabe::format
