// What a file on disk is, as far as one can tell without a key.
#pragma once

#include "core/replacement.hpp"
#include "files/io/input_file.hpp"
#include "format/file_kind.hpp"

namespace cpabe::ops {

struct FileIdentity {
  format::FileKind kind = format::FileKind::unknown;  // also for what cannot be read
  // What it is, if it is one of cpabe's own secrets, which open or sign other files.
  std::optional<std::string> secret = {};
  // Whether only its header can tell that it is no data key and no part of a vault.
  bool may_hold_keys = false;
};

// How a vault's writer begins its own listing, which has the key of every file in the vault.
inline constexpr std::string_view vault_listing_start = "cpabe vault listing 1\n";

FileIdentity identity_of(io::Lookahead& contents);  // it takes nothing from them
FileIdentity identity_of(const os::Path& path);
inline format::FileKind identify_file(const os::Path& path) { return identity_of(path).kind; }

// What a file's header says. Its checksum holds, but no key has verified it.
struct UnverifiedHeader {
  format::Header header;
  bool armored;
  std::optional<std::uint64_t> payload_size;  // if it was asked for, and the file can be read whole
};

// Nothing if it is no encrypted file, or cannot be read. The size costs a read of all of any armor.
std::optional<UnverifiedHeader> peek_header(const os::Path& path, bool with_payload_size = false);
std::optional<UnverifiedHeader> peek_header(const io::InputFile& file,
                                            bool with_payload_size = false);
// The same with the size, but it throws if it cannot give both.
UnverifiedHeader read_unverified_header(const io::InputFile& file);

}  // namespace cpabe::ops
