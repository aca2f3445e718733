// Encrypting many records, each as an ordinary encrypted file with a key of its own.
#pragma once

#include "core/encryption.hpp"
#include "core/records/live_recipients.hpp"
#include "core/records/result.hpp"

namespace cpabe::ops {

struct Plaintext {
  ByteView contents;
  std::optional<std::string_view> policy = {};
};

// It keeps its tables from call to call. Any thread may call it.
class Encryptor {
 public:
  // The arguments are those of LiveRecipients, and the form of every output.
  Encryptor(const Context& context, WatchedPublicKeys keys, std::vector<PolicyText> bounds,
            EncryptOptions options);

  // Encrypts one group from the start of the list, and returns how many records that was. A record
  // whose result has an error already is passed over.
  std::size_t encrypt_some(const Context& context, std::span<const Plaintext> records,
                           std::span<RecordResult> results);

  void encrypt_stream(const Context& context, std::optional<std::string_view> policy,
                      io::Source& in, io::Sink& out);

 private:
  std::shared_ptr<const Recipients> recipients_for(const Context& context,
                                                   std::optional<std::string_view> policy);

  LiveRecipients recipients_;
  EncryptOptions options_;
};

}  // namespace cpabe::ops
