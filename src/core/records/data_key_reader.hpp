// Decrypting records under data keys, each of which is opened once.
#pragma once

#include "core/decryption.hpp"
#include "core/records/bounded_cache.hpp"
#include "core/records/data_key_store.hpp"
#include "core/records/result.hpp"

namespace cpabe::ops {

// What it remembers holds for one keyring and one demand, so it is made again when either changes.
// Any thread may call it.
class DataKeyReader {
 public:
  // `store` may be null, and so may `signers`.
  DataKeyReader(std::shared_ptr<DataKeyStore> store, std::shared_ptr<Keyring> keys,
                std::shared_ptr<const TrustedSigners> signers)
      : store_(std::move(store)), keys_(std::move(keys)), signers_(std::move(signers)) {}

  // Passes over the records that have a header of their own, or an error already.
  void decrypt(const Context& context, std::span<const RecordInput> records,
               std::span<RecordResult> results, std::size_t most_bytes);

 private:
  struct OpenKey {
    format::RecordCipher cipher;
    SharedJson signer;
  };
  using Key = std::shared_ptr<const OpenKey>;

  std::vector<Key> find_keys(const Context& context, std::span<const RecordInput> records,
                             std::span<RecordResult> results);
  Key fetch(const Context& context, const format::DataKeyId& id);
  Key open_unless_refused_before(const Context& context, ByteView file);
  Key open(const Context& context, ByteView file) const;

  std::shared_ptr<DataKeyStore> store_;
  std::shared_ptr<Keyring> keys_;
  std::shared_ptr<const TrustedSigners> signers_;

  std::mutex mutex_;
  BoundedCache<format::DataKeyId, Key> open_{std::size_t{32} << 20};
  // By the digest of the file and not by the id, since rewrapping may let this reader in.
  BoundedCache<Digest, Error> refused_{std::size_t{4} << 20};
};

}  // namespace cpabe::ops
