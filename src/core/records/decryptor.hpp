// Decrypting many records.
#pragma once

#include "core/decryption.hpp"
#include "core/records/live_signers.hpp"
#include "core/records/result.hpp"

namespace cpabe::ops {

// It keeps its tables from call to call. Any thread may call it.
class Decryptor {
 public:
  // `signers` is null if none is demanded. A compressed record can grow by a factor of thousands,
  // so the contents of each have a limit.
  Decryptor(Keyring keys, std::unique_ptr<LiveSigners> signers, std::size_t most_bytes)
      : keys_(std::move(keys)), signers_(std::move(signers)), most_bytes_(most_bytes) {}

  std::size_t most_bytes() const { return most_bytes_; }

  // Decrypts one group from the start of the list, and returns how many records that was. A record
  // whose result has an error already is passed over.
  std::size_t decrypt_some(const Context& context, std::span<const ByteView> records,
                           std::span<RecordResult> results);

  // A stream has no limit.
  std::optional<SignerReport> decrypt_stream(const Context& context, io::Source& in, io::Sink& out);

 private:
  DecryptOptions options_now(const Context& context) const;

  Keyring keys_;
  std::unique_ptr<LiveSigners> signers_;
  std::size_t most_bytes_;
};

}  // namespace cpabe::ops
