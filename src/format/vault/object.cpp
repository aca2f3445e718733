#include "format/vault/object.hpp"

#include <utility>

#include "format/payload/padding.hpp"
#include "format/payload/payload.hpp"

namespace cpabe::format {
namespace {

ChunkCipher cipher_of_object(const VaultEntry& file) {
  return ChunkCipher(
      Transcript("vault-object-key").bytes(file.key).number(file.compressed ? 1 : 0).secret(),
      true);
}

PayloadDamage not_as_listed() {
  return PayloadDamage("forged: its contents are not those that its entry lists");
}

class BoundedSink final : public io::Sink {
 public:
  BoundedSink(io::Sink& inner, std::uint64_t most) : inner_(inner), left_(most) {}

  void write(ByteView bytes) override {
    if (bytes.size() > left_) throw not_as_listed();
    left_ -= bytes.size();
    inner_.write(bytes);
  }

 private:
  io::Sink& inner_;
  std::uint64_t left_;
};

}  // namespace

VaultId object_name(const VaultEntry& file) {
  VaultId name;
  Transcript("vault-object-name", name.size()).bytes(file.key).finish(name);
  return name;
}

std::optional<std::uint64_t> object_size(const VaultEntry& file) {
  if (file.compressed) return std::nullopt;
  return payload_size_for(padded_size(file.size), chunk_overhead(false, true));
}

void write_object(const VaultEntry& file, int level, io::Source& contents, io::Sink& out,
                  BlockDigest* digest) {
  const ChunkCipher cipher = cipher_of_object(file);
  if (!file.compressed) return sealing_chunks(cipher, contents, out, digest).run();
  io::NullSink nowhere;
  io::TeeSource hashed(contents, digest != nullptr ? static_cast<io::Sink&>(*digest) : nowhere);
  compressing_frames(cipher, level, hashed, out).run();
}

Flow reading_object(const VaultEntry& file, io::Source& object, io::Sink& out) {
  struct Reading {
    Reading(const VaultEntry& entry, io::Source& from, io::Sink& to)
        : cipher(cipher_of_object(entry)), source(from), bounded(to, entry.size) {}

    ChunkCipher cipher;
    io::Lookahead source;
    BoundedSink bounded;
    BlockDigest digest;
    io::TeeSink hashed{bounded, digest};
  };
  const auto own = std::make_shared<Reading>(file, object, out);
  return (file.compressed ? decompressing_frames(own->cipher, own->source, own->hashed)
                          : opening_chunks(own->cipher, own->source, own->bounded, &own->digest))
      .then([own, &file] {
        if (own->digest.size() != file.size || own->digest.finish() != file.digest)
          throw not_as_listed();
      });
}

// Frames can only be found from the start, so this is kept for as long as reading goes forward.
// It reads ahead in the object, which itself stays at its start.
struct SeekableObject::Frames final : io::Source {
  Frames(const ChunkCipher& cipher, const io::Source& whole)
      : object(whole), reader(cipher, source) {}

  std::size_t read_some(MutableBytes out) override {
    return static_cast<std::size_t>(skip(object.read_ahead(at, out)));
  }
  std::optional<std::uint64_t> remaining() const override { return end - at; }
  std::uint64_t skip(std::uint64_t count) override {
    count = std::min(count, end - at);
    at += count;
    return count;
  }

  const io::Source& object;
  std::uint64_t at = 0, end = object.remaining().value_or(0);
  io::Lookahead source{*this};
  FrameReader reader;
  io::Buffer packed{max_packed_size};
  Decompressor decompressor;
};

SeekableObject::SeekableObject(const VaultEntry& file, std::unique_ptr<io::Source> object)
    : size_(file.size),
      compressed_(file.compressed),
      cipher_(cipher_of_object(file)),
      object_(std::move(object)) {}

SeekableObject::~SeekableObject() = default;

ByteView SeekableObject::piece_number(std::uint64_t index) {
  if (index_ == index) return piece_;
  const auto last_index = std::exchange(index_, std::nullopt);
  if (compressed_) {
    if (!last_index || *last_index > index) frames_ = std::make_unique<Frames>(cipher_, *object_);
    if (frames_->reader.next(frames_->packed, index) != index) throw not_as_listed();
    piece_ = frames_->decompressor.unpack(frames_->packed.view());
  } else {
    const std::uint64_t start = index * cipher_.sealed_size();
    sealed_.resize(object_->read_ahead(start, sealed_.resize(cipher_.sealed_size())));
    const bool at_end = start + sealed_.view().size() >= object_->remaining().value_or(0);
    const MutableBytes room = plain_.resize(sealed_.view().size());
    piece_ = room.first(cipher_.open(index, at_end, sealed_.view(), room.data()).size);
  }
  index_ = index;
  return piece_;
}

std::size_t SeekableObject::read_at(std::uint64_t offset, MutableBytes out) {
  const std::size_t piece_size = compressed_ ? frame_size : chunk_size;
  std::size_t filled = 0;
  while (filled < out.size() && offset < size_) {
    const ByteView piece = piece_number(offset / piece_size);
    const auto within = static_cast<std::size_t>(offset % piece_size);
    if (piece.size() != std::min<std::uint64_t>(piece_size, size_ - (offset - within)))
      throw not_as_listed();
    const std::size_t count = std::min(out.size() - filled, piece.size() - within);
    std::copy_n(piece.data() + within, count, out.data() + filled);
    filled += count;
    offset += count;
  }
  return filled;
}

std::size_t SeekableObject::read_some(MutableBytes out) {
  const std::size_t count = read_at(position_, out);
  position_ += count;
  return count;
}

}  // namespace cpabe::format
