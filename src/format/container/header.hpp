// A ciphertext's header: a line of JSON, a marker, the stanzas' bodies, a MAC and a checksum.
#pragma once

#include "format/payload/payload.hpp"
#include "format/stanza/stanza.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

struct Header {
  PayloadFormat payload;
  std::vector<Stanza> stanzas;
  // When the contents were written, in nanoseconds from 1970. Only rewrapping sets it, because only
  // then does the file's own time stop saying so.
  std::optional<std::uint64_t> written = {};
  std::string extension = {};  // the JSON under "ext", which rewrapping keeps

  std::size_t rows() const;  // of the stanzas that this version knows
  // In bytes. Throws past any limit, so that nothing is written that could not be read.
  std::size_t checked_size() const;

  Bytes write(const Secret& file_key) const;
};

// A header as it was read. Its checksum holds, but anyone could have written it until `has_mac_of`
// says otherwise.
class StoredHeader {
 public:
  explicit StoredHeader(io::Lookahead& source);

  const Header& contents() const { return contents_; }
  std::size_t size() const { return size_; }
  bool has_mac_of(const Secret& file_key) const;

 private:
  Header contents_;
  std::size_t size_ = 0;
  Digest digest_{}, mac_{};
};

}  // namespace cpabe::format
