// An object of a vault: one file's contents as a padded payload with no header.
#pragma once

#include "format/payload/block_digest.hpp"
#include "format/payload/frames.hpp"
#include "format/vault/entries.hpp"

namespace cpabe::format {

VaultId object_name(const VaultEntry& file);
// Nothing if it is compressed.
std::optional<std::uint64_t> object_size(const VaultEntry& file);

// Encrypts under the entry's key, which must never encrypt anything else. The level is for an
// entry that is compressed. `digest`, unless it is null, gets the contents.
void write_object(const VaultEntry& file, int level, io::Source& contents, io::Sink& out,
                  BlockDigest* digest);

// Writes no more than the entry's size. What it has written is the entry's contents only once it
// has ended: until then, anyone who knows the key may have made it.
Flow reading_object(const VaultEntry& file, io::Source& object, io::Sink& out);

// The contents of an object at any place. Each chunk is verified, but the digest is not. As a
// source it goes from the start to the end.
class SeekableObject final : public io::Source {
 public:
  // `object` must be able to read ahead.
  SeekableObject(const VaultEntry& file, std::unique_ptr<io::Source> object);
  ~SeekableObject() override;

  std::uint64_t size() const { return size_; }
  // Returns less than was asked for only at the end.
  std::size_t read_at(std::uint64_t offset, MutableBytes out);
  std::size_t read_some(MutableBytes out) override;

 private:
  struct Frames;

  ByteView piece_number(std::uint64_t index);

  std::uint64_t size_, position_ = 0;
  bool compressed_;
  ChunkCipher cipher_;
  std::unique_ptr<io::Source> object_;
  std::unique_ptr<Frames> frames_;
  io::Buffer sealed_{cipher_.sealed_size()}, plain_{cipher_.sealed_size()};
  std::optional<std::uint64_t> index_;  // of the chunk or the frame that is at hand
  ByteView piece_;
};

}  // namespace cpabe::format
