// An encrypted file as a whole, binary or armored.
#pragma once

#include "format/container/armor.hpp"
#include "format/container/armor_mender.hpp"
#include "format/container/header.hpp"

namespace cpabe::format {

enum class Damage { refused, salvaged };

class CiphertextReader {
 public:
  // Reads the header. To salvage, it mends what it can, and lets a wrong checksum through.
  explicit CiphertextReader(io::Lookahead& file, Damage damage = Damage::refused);

  const StoredHeader& header() const { return header_; }
  bool is_armored() const { return armor_.has_value(); }
  bool header_was_mended() const { return mended_; }
  io::Lookahead& payload() { return binary_; }

 private:
  io::Source& unarmored(io::Lookahead& file, Damage damage);
  StoredHeader read_header(Damage damage);

  std::optional<ArmorMender> mender_;
  std::optional<ArmorReader> armor_;
  bool mended_ = false;
  io::Lookahead binary_;
  StoredHeader header_;
};

class CiphertextWriter final : public io::Sink {
 public:
  // Writes the header. What is written next is the payload.
  CiphertextWriter(io::Sink& file, bool armored, ByteView header);

  void write(ByteView bytes) override;
  void finish();

  std::uint64_t payload_size() const { return payload_size_; }
  // What to write over the start of the finished file, to give it another header of the same size.
  Bytes start_with(ByteView header) const;

 private:
  io::Sink& file_;
  std::optional<ArmorWriter> armor_;
  std::uint64_t payload_size_ = 0;
  Bytes payload_start_;  // as much as can share a line of armor with the header
};

}  // namespace cpabe::format
