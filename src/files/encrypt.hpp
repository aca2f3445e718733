// Encrypting streams and files.
#pragma once

#include "files/conversion.hpp"
#include "files/origin.hpp"
#include "core/signing/sender.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct EncryptOptions {
  std::optional<int> compression_level = {};
  bool armor = false;
  bool allow_wider = false;  // than the file that an output replaces
  bool pad = false;
  Sender sender = {};

  // With the armor, compression and padding of a rule, if there is one.
  EncryptOptions with(const Rule* rule) const;
};

// One encrypted file, with a key of its own. Its access is fixed when this is made.
class Encryption {
 public:
  Encryption(const Context& context, const Recipients& recipients, const EncryptOptions& options);

  const format::Header& header() const { return header_; }

  // Makes the stanzas of many at once, which is faster than leaving that to `write`. Each header
  // must have passed its checked_size.
  static void fill_together(std::span<Encryption* const> all);

  // Call one of these, once. The second also records in the header which file it came from.
  void write(io::Source& in, io::Sink& out);
  void write_file(io::InputFile& in, io::Source& contents, io::OutputFile& out);

  // Decrypts what was written. No user's key is needed: the file key is at hand.
  void read_back(io::Source& written, io::Sink& plain) const;

 private:
  Bytes seal_header();
  void write_payload(io::Source& in, format::CiphertextWriter& out) const;

  const Context& context_;
  const Recipients& recipients_;
  EncryptOptions options_;
  format::Header header_;
  Secret file_key_ = random_secret();
  format::Payload payload_;
  bool is_filled_ = false;
};

// Opens the output. One that replaces a file takes on that file's permissions.
io::OutputFile& open_encrypted_output(const Context& context, Destination& output, bool armor);

// For a file that a walk under rules has found, and that has no encrypted copy. It warns of a
// secret key, because a rule for all files would hand that key's access to everyone whom the rule
// admits.
bool is_skipped_as_a_key(const Context& context, const io::Path& path);

void encrypt_files(const Context& context, Guard& guard, const Audience& audience,
                   const EncryptOptions& options, const FileRequest& request,
                   FileListener& listener);

}  // namespace cpabe::ops
