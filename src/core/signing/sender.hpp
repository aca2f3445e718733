// Signing what is encrypted.
#pragma once

#include "core/keys/unlocking.hpp"
#include "core/recipients.hpp"
#include "format/keys/signing_key.hpp"

namespace cpabe::ops {

// Unlocked, and shared by all the files of a run. Null for none.
using Sender = std::shared_ptr<const format::SigningKey>;

// From a key's file or text. `name` is how messages call it.
Sender read_sender(io::Source& file, const std::string& name, const AskPassphrase& ask);

// Throws if readers would refuse the key's signature: if it has expired, or if one of these public
// keys revokes it.
void check_sender(const Context& context, const format::SigningKey& key,
                  const Recipients& recipients);

// The payload of a new file, which is signed as of now if there is a sender.
format::Payload new_payload(const Context& context, const format::Header& header,
                            const Secret& file_key, const Sender& sender,
                            const std::optional<std::string>& bound_context);

}  // namespace cpabe::ops
