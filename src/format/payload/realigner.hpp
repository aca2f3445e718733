// For salvage: finds the chunks again after bytes were inserted into a payload or dropped from it.
#pragma once

#include "format/payload/chunks.hpp"

namespace cpabe::format {

// The furthest that a chunk is sought from where it should be. Each place costs a Poly1305 tag.
inline constexpr std::size_t max_shift = 4096;

// Gives the payload with each chunk that it can find in its own place. It vouches for nothing: its
// reader verifies each chunk again.
class Realigner final : public io::Source {
 public:
  // A lost or surplus digit of armor moves all that follows by six bits.
  Realigner(const ChunkCipher& cipher, io::Source& in, bool from_armor)
      : cipher_(cipher), in_(in), from_armor_(from_armor) {}

  std::size_t read_some(MutableBytes out) override;

  // Whether it has left out bytes that stood between two whole chunks.
  bool dropped_surplus() const { return dropped_surplus_; }

 private:
  struct Place {
    std::size_t byte;  // in the window
    unsigned bit;      // 0, 2, 4 or 6
  };

  void next_chunk();
  void move_window();
  ByteView from(Place place);
  bool holds_chunk(std::uint64_t index, Place place);
  std::optional<Place> search(std::uint64_t index, Place expected);
  bool recover_place();

  const ChunkCipher& cipher_;
  io::Source& in_;
  bool from_armor_, ended_ = false, dropped_surplus_ = false;
  std::array<Bytes, 4> windows_;  // the first as it was read, the others moved by some bits
  Place place_{0, 0};
  std::uint64_t index_ = 0, failures_in_a_row_ = 0;
  Bytes chunk_;
  std::size_t given_ = 0;
};

}  // namespace cpabe::format
