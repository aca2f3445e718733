// What a file on disk is, as far as one can tell without a key.
#pragma once

#include "files/io/input_file.hpp"
#include "format/container/header.hpp"
#include "format/file_kind.hpp"

namespace cpabe::ops {

format::FileKind identify_file(const os::Path& path);  // `unknown` for what cannot be read

// What a file's header says. Its checksum holds, but no key has verified it.
struct UnverifiedHeader {
  format::Header header;
  bool armored;
  std::uint64_t written;  // when its contents were, as Header::written counts it
  os::Status status;
  std::optional<std::uint64_t> payload_size;  // if it was asked for, and the file can be read whole
};

// Nothing if it is no encrypted file, or cannot be read. The size costs a read of all of any armor.
std::optional<UnverifiedHeader> peek_header(const os::Path& path, bool with_payload_size = false);
// The same with the size, but it throws if it cannot give both.
UnverifiedHeader read_unverified_header(const os::Path& path);

}  // namespace cpabe::ops
