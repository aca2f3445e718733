#include "format/payload/block_digest.hpp"

#include "format/payload/chunk_cipher.hpp"

namespace cpabe::format {

BlockDigest::Hashes::Hashes(ByteView piece)
    : bytes((piece.size() + chunk_size - 1) / chunk_size * sizeof(Digest)),
      piece_size(piece.size()) {
  for (std::uint8_t* out = bytes.data(); !piece.empty(); out += sizeof(Digest)) {
    const std::size_t size = std::min(piece.size(), chunk_size);
    crypto_generichash_blake2b(out, sizeof(Digest), piece.data(), size, nullptr, 0);
    piece = piece.subspan(size);
  }
}

void BlockDigest::add(const Hashes& hashes) {
  transcript_.continued(hashes.bytes);
  size_ += hashes.piece_size;
}

void BlockDigest::write(ByteView bytes) {
  if (!unhashed_.empty()) {
    const std::size_t count = std::min(bytes.size(), chunk_size - unhashed_.size());
    append(unhashed_, bytes.first(count));
    bytes = bytes.subspan(count);
    if (unhashed_.size() < chunk_size) return;
    add(Hashes(unhashed_));
    unhashed_.clear();
  }
  const std::size_t whole = bytes.size() / chunk_size * chunk_size;
  add(Hashes(bytes.first(whole)));
  append(unhashed_, bytes.subspan(whole));
}

Digest BlockDigest::finish() {
  add(Hashes(unhashed_));
  unhashed_.clear();
  return transcript_.digest();
}

Digest BlockDigest::of(ByteView whole) {
  BlockDigest digest;
  digest.add(Hashes(whole));
  return digest.finish();
}

}  // namespace cpabe::format
