// Opens one encrypted file, whole, in part or for salvage.
#pragma once

#include "core/keys/keyring.hpp"
#include "core/signing/demand.hpp"
#include "format/container/ciphertext.hpp"

namespace cpabe::ops {

struct DecryptOptions {
  format::Extent extent = {};
  bool salvage = false;
  bool test = false;  // writes nothing, and checks the rows that the key does not use
  std::optional<unsigned> mode = {};
  std::shared_ptr<const TrustedSigners> signers = {};  // null if no signer is demanded
  // What the file must hold, and its context. A test for contents takes the other kinds too.
  format::Binding binding = {};
};

// Throws if they contradict one another.
const DecryptOptions& checked(const DecryptOptions& options);

// An encrypted file of which only the header has been read.
struct UnopenedFile {
  explicit UnopenedFile(io::Source& in, format::Damage damage = format::Damage::refused)
      : source(in), reader(source, damage) {}

  // Opens those that Keyring::open_each can, which is faster than one by one. A file may be null.
  static void open_together(Keyring& keys, std::span<UnopenedFile* const> files,
                            Keyring::Purpose purpose = Keyring::Purpose::reading);

  io::Lookahead source;
  format::CiphertextReader reader;
  std::optional<Keyring::Opened> opened = {};  // if that has opened it
};

// One encrypted file that a key has opened.
class Decryption {
 public:
  // Reads the header, and throws unless a key opens it and its binding and its signer are as
  // demanded.
  Decryption(const Context& context, Keyring& keys, io::Source& in,
             const DecryptOptions& options = {});
  Decryption(const Context& context, Keyring& keys, std::unique_ptr<UnopenedFile> file,
             const DecryptOptions& options);

  const format::Header& header() const { return reader_.header().contents(); }
  bool is_armored() const { return reader_.is_armored(); }
  const std::optional<SignerReport>& signer() const { return signer_; }        // if it is signed
  const format::Statement* statement() const { return payload_.statement(); }  // or null

  // Call it once. It returns the damage that salvage went past, if any.
  std::optional<Error> write(io::Sink& sink);
  // The same for a caller that cannot wait. It writes all of the contents, with no salvage.
  Flow writing(io::Sink& sink);

 private:
  io::Sink& unless_tested(io::Sink& sink);

  const Context& context_;
  DecryptOptions options_;
  std::unique_ptr<UnopenedFile> file_;
  format::CiphertextReader& reader_ = file_->reader;
  format::Payload payload_;
  std::optional<SignerReport> signer_;
  io::NullSink nowhere_;
};

}  // namespace cpabe::ops
