// The record in an encrypted file's header of the plaintext that it was made from.
//
// Like Git's index, it calls a plaintext unchanged only if its inode, size and times are all the
// same, and never because one time is later than another.
#pragma once

#include "base/context.hpp"
#include "files/peek.hpp"

namespace cpabe::ops {

// Whether any further change would give the file another time of change. A second change within one
// tick of the clock would leave the same times, so it may wait for the next.
bool wait_until_settled(const Clock& clock, const os::Status& status);

// It survives rewrapping, copying and any file system. It is a few salted hashes, which
// cpabe-format(5) lists.
class SourceRecord {
 public:
  // For a new file. If the input is to be removed, no later file passes for a new version of it.
  SourceRecord(const io::InputFile& input, const os::Path& output, bool input_stays);
  static std::optional<SourceRecord> in(const format::Header& header);

  // The JSON for a header's "ext", always of the same length. Without the input's status, the next
  // update encrypts it again.
  std::string extension(std::uint64_t payload_size, const std::optional<os::Status>& input) const;

  bool has_size(std::uint64_t payload_size) const;
  bool has_state(const os::Status& plaintext, std::uint64_t payload_size) const;
  // The first holds while the file is changed in place, and the second also for a new file under
  // the old name, as most editors save.
  bool is_from_file(const io::InputFile& plaintext) const;
  bool is_from_place(const io::InputFile& plaintext, const os::Path& encrypted) const;

  ByteView salt() const { return salt_; }

 private:
  SourceRecord() = default;

  Bytes salt_ = Bytes(12), state_ = Bytes(12), file_ = Bytes(6), place_ = Bytes(6),
        size_ = Bytes(6);
};

// It stays the same through rewrapping, even with a new file key if there is a record.
Digest contents_id(const format::Header& header);
// False if its payload has a size that no payload has, or not the one that its record gives.
bool is_whole(const UnverifiedHeader& encrypted);

}  // namespace cpabe::ops
