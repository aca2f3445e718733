// One chunk of a payload, under ChaCha20-Poly1305. The nonce is the chunk's index and a flag for
// the last one, so chunks cannot be moved, dropped or added.
//
//   chunk = AEAD(count of real bytes if padded, the stream's bytes, signature if signed)
#pragma once

#include <optional>

#include "base/error.hpp"
#include "format/keys/signature.hpp"

namespace cpabe::format {

inline constexpr std::size_t chunk_size = std::size_t{64} << 10, tag_size = 16;

// What a chunk takes besides its bytes of the stream.
std::size_t chunk_overhead(bool is_signed, bool padded);

// Damage in a payload. A reader that has thrown this can go on with what follows.
class PayloadDamage : public Error {
 public:
  explicit PayloadDamage(const std::string& cause, bool is_only_surplus = false)
      : Error(Reason::payload_damaged, cause), only_surplus(is_only_surplus) {}

  bool only_surplus;  // the contents are whole, and this is in what follows them
};

// Whoever has the file key can make two chunks with one tag, so it is the data that is signed.
struct ChunkSigning {
  Digest authority;
  Secret statement;  // its digest
  VerifyingKey key;
  std::optional<Signer> signer = {};  // for a writer
};

// Any thread may call it.
class ChunkCipher {
 public:
  explicit ChunkCipher(const Secret& key, bool padded = false,
                       std::optional<ChunkSigning> signing = {});

  bool is_padded() const { return padded_; }
  std::size_t overhead() const { return overhead_; }
  std::size_t sealed_size() const { return chunk_size + overhead_; }  // of a full chunk
  // A secret that lasts for as long as the stream's bytes must stay the same.
  const Secret& stream_secret() const { return signing_ ? signing_->statement : key_; }

  // All but the first `real_size` bytes are padding. It writes `overhead` more than there are.
  void seal(std::uint64_t index, bool last, ByteView bytes, std::size_t real_size,
            std::uint8_t* out) const;

  struct Opened {
    std::size_t size;  // without padding
    bool has_padding = false;
    // A sound chunk can still show that the file ends too early or too late.
    std::optional<PayloadDamage> wrong_end = {};
  };

  // `out` needs room for all of `sealed`. Throws PayloadDamage, or for a forgery a plain Error.
  Opened open(std::uint64_t index, bool at_end, ByteView sealed, std::uint8_t* out) const;
  // The same checks, but it then writes the chunk under the other's key, with its signature as it
  // was.
  Opened reseal(std::uint64_t index, bool at_end, ByteView sealed, const ChunkCipher& target,
                std::uint8_t* out) const;

  // These check a tag, and nothing else: whether a reader would take these bytes for that chunk,
  // and whether they are that chunk and not the last.
  bool is_chunk(std::uint64_t index, bool at_end, ByteView sealed) const;
  bool is_inner_chunk(std::uint64_t index, ByteView sealed) const;

 private:
  struct Decrypted {
    std::size_t size;
    bool last;
    std::optional<PayloadDamage> wrong_end = {};
  };

  void encrypt(std::uint64_t index, bool last, ByteView plain, std::uint8_t* out) const;
  bool decrypts_as(std::uint64_t index, bool last, ByteView sealed, std::uint8_t* out) const;
  std::optional<Decrypted> try_to_decrypt(std::uint64_t index, bool at_end, ByteView sealed,
                                          std::uint8_t* out) const;
  Decrypted decrypt(std::uint64_t index, bool at_end, ByteView sealed, std::uint8_t* out) const;
  Opened check(std::uint64_t index, Decrypted decrypted, const std::uint8_t* plain) const;
  // Only an empty file has an empty chunk.
  std::size_t least_size(std::uint64_t index) const { return overhead_ + (index == 0 ? 0 : 1); }

  Secret key_;
  bool padded_;
  std::optional<ChunkSigning> signing_;
  std::size_t overhead_;
};

PayloadDamage bad_padding();

}  // namespace cpabe::format
