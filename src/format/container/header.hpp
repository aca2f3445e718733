// A ciphertext's header: a line of JSON, a marker, the stanzas' bodies, a MAC and a checksum.
#pragma once

#include "format/payload/payload.hpp"
#include "format/stanza/stanza.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

// As in PNG: a transfer in text mode would change the high byte, the NUL or a line ending.
inline constexpr std::string_view header_marker(
    "\x89"
    "cp\0\r\n\x1a\n",
    8);
inline constexpr std::size_t header_trailer_size = 2 * sizeof(Digest);  // the MAC and the checksum

struct Header {
  PayloadFormat payload;
  std::vector<Stanza> stanzas;
  // When the contents were written, in nanoseconds from 1970. Only rewrapping sets it, because only
  // then does the file's own time stop saying so.
  std::optional<std::uint64_t> written = {};
  std::string extension = {};  // the JSON under "ext", which rewrapping keeps

  std::size_t version() const;  // the lowest that can say it
  std::size_t rows() const;     // of the stanzas that this version knows
  // In bytes. Throws past any limit, so that nothing is written that could not be read.
  std::size_t checked_size() const;

  Bytes write(const Secret& file_key) const;
};

// Returns the line with its newline, without consuming it.
std::string peek_first_line(io::Lookahead& source);
// The size of the whole header that begins with this line.
std::size_t header_size_by(std::string_view first_line);
bool checksum_holds(ByteView header);

enum class Checksum { required, optional };

// A header as it was read. Anyone could have written it, until `has_mac_of` says otherwise.
class StoredHeader {
 public:
  explicit StoredHeader(io::Lookahead& source, Checksum checksum = Checksum::required);

  // What is thrown where the checksum is required.
  static Error wrong_checksum();

  const Header& contents() const { return contents_; }
  bool has_right_checksum() const { return has_right_checksum_; }
  std::size_t size() const { return size_; }
  std::size_t version() const { return version_; }  // that it is written in
  bool has_mac_of(const Secret& file_key) const;

 private:
  Header contents_;
  std::size_t size_ = 0, version_ = 0;
  bool has_right_checksum_ = false;
  Digest digest_{}, mac_{};
};

}  // namespace cpabe::format
