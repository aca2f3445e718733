// Encrypting records under data keys: one for each policy, for as long as nothing has changed.
#pragma once

#include <unordered_map>

#include "core/encryption.hpp"
#include "core/records/data_key_store.hpp"
#include "core/records/live_recipients.hpp"
#include "core/records/result.hpp"

namespace cpabe::ops {

inline constexpr std::uint64_t max_data_key_seconds = std::uint64_t{366} * 86'400;

struct DataKeyOptions {
  std::shared_ptr<DataKeyStore> store = {};  // null if each record is to have a header of its own
  std::chrono::seconds lifetime = std::chrono::hours(1);
  // Two of this many random nonces are equal with a chance of 2^-49.
  std::uint32_t most_records = 1 << 24;
};

// It uses only data keys that it has made itself. Any thread may call it.
class DataKeyWriter {
 public:
  DataKeyWriter(LiveRecipients& recipients, EncryptOptions form, DataKeyOptions options);

  // As Encryptor::encrypt_some.
  std::size_t encrypt_some(const Context& context, std::span<const RecordInput> records,
                           std::span<RecordResult> results);
  double microseconds_for_a_record() const { return form_.sender ? 20 : 0.5; }

 private:
  struct StoredCipher : format::RecordCipher {
    using RecordCipher::RecordCipher;
    std::function<bool()> has_changed;  // in the store; may be empty
  };
  using Cipher = std::shared_ptr<const StoredCipher>;
  using Policy = std::optional<std::string_view>;

  struct InUse {
    Cipher cipher = {};
    std::uint32_t records_left = 0;
  };

  struct HashOfText : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void choose_ciphers(const Context& context, std::span<const RecordInput> records,
                      std::span<RecordResult> results, std::span<Cipher> ciphers);
  void drop_changed(std::span<const RecordInput> records, std::span<Cipher> ciphers);
  Cipher take_or_make(const Context& context, Policy policy);
  Cipher make_and_store(const Context& context, Policy policy);

  // These need the lock.
  void retire_if_outdated(const Context& context);
  void retire_all();
  InUse* in_use_for(Policy policy);  // null if there is none
  Cipher take(Policy policy);        // null if a new data key is needed

  LiveRecipients& recipients_;
  EncryptOptions form_;
  DataKeyOptions options_;

  // All the data keys in use belong to one period, and end together.
  std::mutex mutex_;
  std::uint64_t period_ = 0;
  Clock::Time period_start_;
  std::shared_ptr<const Recipients> recipients_of_period_;
  InUse without_policy_;
  std::unordered_map<std::string, InUse, HashOfText, std::equal_to<>> by_policy_;
  std::size_t bytes_in_use_ = 0;
};

}  // namespace cpabe::ops
