// Rewrapping many records that have headers of their own, or data keys.
#pragma once

#include "core/records/live_keys.hpp"
#include "core/records/live_recipients.hpp"
#include "core/records/result.hpp"
#include "core/rewrapping.hpp"

namespace cpabe::ops {

// A record with no policy keeps its own, unless the recipients have bounds. Any thread may call it.
class Rewrapper {
 public:
  Rewrapper(LiveKeys& keys, LiveRecipients& recipients, RewrapOptions options)
      : keys_(keys), recipients_(recipients), options_(std::move(options)) {}

  // As Encryptor::encrypt_some. A record that needs no change is verified, and comes back as it is.
  std::size_t rewrap_some(const Context& context, std::span<const RecordInput> records,
                          std::span<RecordResult> results) const;
  // It takes the policy and the context of `about`.
  void rewrap_stream(const Context& context, const RecordInput& about, io::Source& in,
                     io::Sink& out) const;

 private:
  RewrapOptions options_for(const RecordInput& record) const;

  LiveKeys& keys_;
  LiveRecipients& recipients_;
  RewrapOptions options_;
};

}  // namespace cpabe::ops
