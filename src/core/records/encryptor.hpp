// Encrypting many records: under data keys, or each as an ordinary file with a key of its own.
#pragma once

#include "core/records/data_key_writer.hpp"

namespace cpabe::ops {

// It keeps its tables from call to call. Any thread may call it.
class Encryptor {
 public:
  // The arguments are those of LiveRecipients, and the form of every output.
  Encryptor(const Context& context, WatchedPublicKeys keys, std::vector<PolicyText> bounds,
            EncryptOptions options, DataKeyOptions data_keys = {});

  bool has_data_keys() const { return data_keys_.has_value(); }
  double microseconds_for_a_record() const {
    return data_keys_ ? data_keys_->microseconds_for_a_record() : microseconds_for_a_header;
  }

  // Encrypts one group from the start of the list, and returns how many records that was. A record
  // whose result has an error already is passed over.
  std::size_t encrypt_some(const Context& context, std::span<const RecordInput> records,
                           std::span<RecordResult> results);

  // It takes the policy and the context of `about`. The output is always an ordinary file.
  void encrypt_stream(const Context& context, const RecordInput& about, io::Source& in,
                      io::Sink& out);
  // The same, for a caller that cannot wait.
  Flow encrypting(const Context& context, const RecordInput& about, io::Source& in, io::Sink& out);

 private:
  EncryptOptions options_for(const RecordInput& record) const;

  LiveRecipients recipients_;
  EncryptOptions options_;
  std::optional<DataKeyWriter> data_keys_;
};

}  // namespace cpabe::ops
