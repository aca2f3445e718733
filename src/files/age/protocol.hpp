// The two state machines of age's plugin protocol (C2SP, age-plugin.md).
#pragma once

#include "files/keys/sources.hpp"
#include "format/age/messages.hpp"

namespace cpabe::ops {

// age discards a plugin's standard error, so errors and warnings go to it as messages.
struct AgeClient {
  format::AgeChannel& channel;
  std::function<std::string(const Error&)> in_words;  // on one line
  // Gets a copy of each "msg", for a client that does not display them.
  std::function<void(const std::string&)> on_message = {};
};

// recipient-v1. `default_public_key` stands in for a followed public key that does not exist.
void wrap_for_age(const Context& caller, const AgeClient& client,
                  const std::optional<std::string>& default_public_key = std::nullopt);
// identity-v1. An identity with no data stands for `default_key`.
void unwrap_for_age(const Context& context, const AgeClient& client,
                    const std::optional<KeySource>& default_key);

}  // namespace cpabe::ops
