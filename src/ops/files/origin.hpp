// Records that tie an output to its input as that was, by which an update knows what is current.
//
// Like Git's index, they go by a file's inode, size and times all being the same, and never by
// which of two times is later.
#pragma once

#include "base/context.hpp"
#include "format/container/ciphertext.hpp"

namespace cpabe::ops {

// An encrypted file keeps its record in its header, so that it survives rewrapping, copying and any
// file system. It is a salted hash, and also covers the payload's size.
class SourceRecord {
 public:
  // Nothing if the input's status cannot vouch for its contents. It may wait for the next tick of
  // the clock, since a second change within one tick would leave the same times.
  static std::optional<SourceRecord> of(const Context& context, const io::InputFile& input);

  // The JSON for a header's "ext".
  std::string extension(std::uint64_t payload_size) const;
  // One of the same length that no file matches.
  std::string void_extension() const;

  enum class Verdict { matches, differs, absent };
  static Verdict check(const format::UnverifiedHeader& encrypted, const io::Status& plaintext);

 private:
  using Salt = std::array<std::uint8_t, 12>;

  SourceRecord(const Salt& salt, const io::Status& status) : salt_(salt), status_(status) {}
  std::string text(std::uint64_t payload_size) const;

  Salt salt_;
  io::Status status_;
};

// A decrypted file has no header, so its record is an extended attribute, where there are such.
struct OriginLabel {
  bool exists = false;
  bool from_this_payload = false;
  bool unchanged = false;  // since it was decrypted

  static OriginLabel read(const io::InputFile& plaintext, const format::PayloadFormat& payload);
  // Once all of it has been written.
  static void write(int plaintext, const format::PayloadFormat& payload);
};

}  // namespace cpabe::ops
