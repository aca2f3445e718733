// What follows a ciphertext's header.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::string_view cipher_name = "chacha20-poly1305";

struct PayloadFormat {
  bool compressed = false;
  std::array<std::uint8_t, 16> nonce{};

  static PayloadFormat fresh(bool compressed);
  std::string_view compression_name() const { return compressed ? "zstd" : "none"; }
};

// Bytes of the plaintext.
struct Extent {
  static constexpr std::uint64_t to_the_end = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t offset = 0, length = to_the_end;

  bool is_everything() const { return offset == 0 && length == to_the_end; }
};

// A payload's key does not depend on the stanzas, so they can be replaced without touching it.
class Payload {
 public:
  Payload(const PayloadFormat& format, const Secret& file_key);

  void encrypt(io::Source& in, io::Sink& out, int compression_level) const;
  void decrypt(io::Lookahead& in, io::Sink& out) const;

  // Opens only the chunks that it needs. With `gaps`, it goes on past damage, writes zeros for
  // what is lost before something intact, and lists the losses there. Surplus bytes after the
  // end are a gap of no length.
  // Returns how many bytes it wrote.
  std::uint64_t extract(io::Lookahead& in, io::Sink& out, Extent wanted,
                        std::vector<Extent>* gaps) const;

  // The same with gaps, and it also finds its place again after inserted or dropped bytes.
  std::uint64_t salvage(io::Lookahead& in, bool from_armor, io::Sink& out, Extent wanted,
                        std::vector<Extent>& gaps) const;

  // Into a payload of the same compression, a chunk at a time in memory.
  void rekey(io::Lookahead& in, const Payload& target, io::Sink& out) const;

 private:
  bool compressed_;
  Secret key_;
};

// Of the plaintext, or of its frames if it is compressed. Nothing if no payload has that size.
std::optional<std::uint64_t> content_size(std::uint64_t payload_size);
std::uint64_t payload_size_for(std::uint64_t content_size);

}  // namespace cpabe::format
