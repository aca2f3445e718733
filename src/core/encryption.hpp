// Makes one encrypted file, with a key of its own.
#pragma once

#include "core/signing/sender.hpp"
#include "format/container/ciphertext.hpp"

namespace cpabe::ops {

struct EncryptOptions {
  std::optional<int> compression_level = {};
  bool armor = false;
  bool pad = false;
  Sender sender = {};
  bool insecure = false;  // an authority on such a curve is meant
  format::Binding binding = {};
};

// Its access is fixed when this is made.
class Encryption {
 public:
  Encryption(const Context& context, const Recipients& recipients, const EncryptOptions& options);

  const format::Header& header() const { return header_; }
  // It does not hold for contents that are compressed.
  std::uint64_t payload_size_for(std::uint64_t size) const { return payload_.size_for(size); }

  // For Recipients::fill_each, which is faster than leaving the stanzas to `write`. The header must
  // have passed its checked_size.
  Recipients::Unfilled unfilled() { return {recipients_, header_.stanzas, file_key_, is_filled_}; }

  // Call it once, and the rest afterwards. `extension` is the JSON for the header's "ext".
  void write(io::Source& in, io::Sink& out, std::string extension = {});
  Flow writing(io::Source& in, io::Sink& out);  // the same, for a caller that cannot wait

  std::uint64_t payload_size() const { return writer_.value().payload_size(); }
  // What to write over the start of the file, to give it another extension of the same length.
  Bytes start_with(std::string extension);
  // Whether these are the contents that were written.
  bool has_written(io::Source& contents) const;
  // Decrypts what was written. No user's key is needed: the file key is at hand.
  void read_back(io::Source& written, io::Sink& plain) const;

 private:
  Bytes seal_header();

  const Context& context_;
  const Recipients& recipients_;
  EncryptOptions options_;
  Secret file_key_ = random_secret();
  format::Header header_;
  format::Payload payload_;
  bool is_filled_ = false;
  Digest tags_{};
  std::optional<format::CiphertextWriter> writer_;
};

}  // namespace cpabe::ops
