// Decrypting files.
#pragma once

#include "core/decryption.hpp"
#include "core/old_toolkit.hpp"
#include "files/conversion.hpp"

namespace cpabe::ops {

// Under rules, plaintext is kept out of the output directory and out of Git.
void decrypt_files(const Context& context, Guard& guard, Keyring& keys, Trees& trees,
                   const DecryptOptions& options, const FileRequest& request,
                   FileListener& listener);

// An encrypted file of either format that a key has opened.
class AnyDecryption {
 public:
  // `name` is how messages call it.
  AnyDecryption(const Context& context, Keyring& keys, io::Source& in, const std::string& name,
                const DecryptOptions& options = {});

  // For a file of today's format whose header has been read.
  AnyDecryption(const Context& context, Keyring& keys, std::unique_ptr<UnopenedFile> file,
                const DecryptOptions& options)
      : ours_(std::in_place, context, keys, std::move(file), options) {}

  const Decryption* ours() const { return ours_ ? &*ours_ : nullptr; }
  // As Decryption::write. The second writes only text to a terminal, and everything to `copy`.
  std::optional<Error> write(io::Sink& out);
  std::optional<Error> write_file(io::OutputFile& out, io::Sink* copy = nullptr);

 private:
  std::optional<io::Lookahead> source_;
  std::optional<Decryption> ours_;
  std::optional<OldDecryption> old_;
};

}  // namespace cpabe::ops
