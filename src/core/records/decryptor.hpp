// Decrypting many records, under data keys or with headers of their own.
#pragma once

#include "core/records/data_key_reader.hpp"
#include "core/records/live_keys.hpp"
#include "core/records/live_signers.hpp"

namespace cpabe::ops {

// It keeps its tables and its data keys from call to call. Any thread may call it.
class Decryptor {
 public:
  // `signers` is null if none is demanded, and `store` if there are no data keys. A compressed
  // record can grow by a factor of thousands, so the contents of each have a limit.
  Decryptor(std::shared_ptr<LiveKeys> keys, std::unique_ptr<LiveSigners> signers,
            std::size_t most_bytes, std::shared_ptr<DataKeyStore> store = {})
      : keys_(std::move(keys)),
        signers_(std::move(signers)),
        most_bytes_(most_bytes),
        store_(std::move(store)) {}

  std::size_t most_bytes() const { return most_bytes_; }

  // Decrypts one group from the start of the list, and returns how many records that was. A record
  // whose result has an error already is passed over.
  std::size_t decrypt_some(const Context& context, std::span<const RecordInput> records,
                           std::span<RecordResult> results);

  // It takes the context of `about`, and returns any signer. An ordinary file has no limit.
  SharedJson decrypt_stream(const Context& context, const RecordInput& about, io::Source& in,
                            io::Sink& out);
  // The same, for a caller that cannot wait. It reads the header at once, or all of a record.
  Flow decrypting(const Context& context, const RecordInput& about, io::Source& in, io::Sink& out,
                  SharedJson& signer);

 private:
  // The keys and the demand as they are now, with the data keys that have been opened under them.
  struct State {
    std::shared_ptr<Keyring> keys;
    std::shared_ptr<const TrustedSigners> signers;
    std::shared_ptr<DataKeyReader> data_keys;

    DecryptOptions options_for(const RecordInput& record) const;
  };

  State now(const Context& context);
  std::size_t decrypt_files(const Context& context, const State& state,
                            std::span<const RecordInput> records,
                            std::span<RecordResult> results) const;

  std::shared_ptr<LiveKeys> keys_;
  std::unique_ptr<LiveSigners> signers_;
  std::size_t most_bytes_;
  std::shared_ptr<DataKeyStore> store_;

  std::mutex mutex_;
  State state_;
};

}  // namespace cpabe::ops
