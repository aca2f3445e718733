// Decrypting streams and files, whole, in part or for salvage.
#pragma once

#include "format/container/ciphertext.hpp"
#include "files/conversion.hpp"
#include "core/keys/keyring.hpp"

namespace cpabe::ops {

struct DecryptOptions {
  format::Extent extent = {};
  bool salvage = false;
  bool test = false;  // writes nothing
  std::optional<mode_t> mode = {};
  std::shared_ptr<const TrustedSigners> signers = {};  // null if no signer is demanded
};

// An encrypted file of which only the header has been read.
struct UnopenedFile {
  explicit UnopenedFile(io::Source& in, format::Damage damage = format::Damage::refused)
      : source(in), reader(source, damage) {}

  io::Lookahead source;
  format::CiphertextReader reader;
  std::optional<Secret> file_key = {};  // if Keyring::open_each has found it
};

// One encrypted file that a key has opened.
class Decryption {
 public:
  // Reads the header, and throws unless a key opens it and its signer is as demanded.
  Decryption(const Context& context, Keyring& keys, io::Source& in,
             const DecryptOptions& options = {});
  Decryption(const Context& context, Keyring& keys, std::unique_ptr<UnopenedFile> file,
             const DecryptOptions& options);

  const format::Header& header() const { return reader_.header().contents(); }
  bool is_armored() const { return reader_.is_armored(); }
  const std::optional<SignerReport>& signer() const { return signer_; }  // if it is signed

  // Call one of these, once. They return the damage that salvage went past, if any. The second
  // writes only text to a terminal, and labels a whole file with where it came from.
  std::optional<Error> write(io::Sink& out);
  std::optional<Error> write_file(io::OutputFile& out);

 private:
  const Context& context_;
  DecryptOptions options_;
  UseThreads threads_;
  std::unique_ptr<UnopenedFile> file_;
  format::CiphertextReader& reader_ = file_->reader;
  format::Payload payload_;
  std::optional<SignerReport> signer_;
};

void decrypt_files(const Context& context, Guard& guard, Keyring& keys,
                   const DecryptOptions& options, const FileRequest& request,
                   FileListener& listener);

}  // namespace cpabe::ops
