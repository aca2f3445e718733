// Records that tie an encrypted file to its plaintext, by which an update knows what is current.
//
// Like Git's index, they call a file current only if its inode, size and times are all the same,
// and never because one time is later than another.
#pragma once

#include "base/context.hpp"
#include "files/peek.hpp"
#include "files/sync_log.hpp"
#include "format/container/ciphertext.hpp"

namespace cpabe::ops {

// An encrypted file keeps its record in its header, so that it survives rewrapping, copying and any
// file system. It is a few salted hashes, which cpabe-format(5) lists.
class SourceRecord {
 public:
  using Salt = std::array<std::uint8_t, 12>;

  // Nothing for a stream. It may wait for the next tick of the clock, since a second change within
  // one tick would leave the same times.
  static std::optional<SourceRecord> of(const Context& context, const io::InputFile& input,
                                        const os::Path& output);

  // The JSON for a header's "ext", always of the same length. Unless the input held still while it
  // was read, it is never found current.
  std::string extension(std::uint64_t payload_size, bool held_still) const;

  // Whether the file was made from one with this status, and its payload is whole.
  static bool matches(const UnverifiedHeader& encrypted, const os::Status& plaintext);
  // False if the file has a record, and its payload no longer has the size that it had.
  static bool is_whole(const UnverifiedHeader& encrypted);

 private:
  Salt salt_{};
  os::Status status_{};
  bool is_settled_ = false;
  Bytes lineage_;
};

// In hex. It stays the same through rewrapping, even with a new file key if there is a record.
std::string contents_id(const format::Header& header);

// A decrypted file has no header, so its record is an extended attribute, where there are such.
struct OriginLabel {
  bool exists = false;
  bool from_these_contents = false;
  bool unchanged = false;  // since it was decrypted

  static OriginLabel read(const io::InputFile& plaintext, const format::Header& header);
  // Once all of it has been written.
  static void write(const Context& context, int plaintext, const format::Header& header);
};

// How an encrypted file stands to a plaintext. No key is used.
enum class Standing {
  current,
  outdated,        // it holds nothing that the plaintext has not seen
  from_elsewhere,  // it may hold contents that the plaintext has not seen
  unknown,         // nothing shows which of the two is the newer
};

// The header must have its payload's size, where that can be read.
Standing standing_of(const UnverifiedHeader& header, const os::Path& encrypted,
                     const io::InputFile& plaintext, const LastSync& last);

}  // namespace cpabe::ops
