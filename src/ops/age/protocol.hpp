// The two state machines of age's plugin protocol (C2SP, age-plugin.md).
#pragma once

#include "format/age/messages.hpp"
#include "ops/keys/sources.hpp"

namespace cpabe::ops {

// age discards a plugin's standard error, so errors and warnings go to it as messages.
struct AgeClient {
  format::AgeChannel& channel;
  std::function<std::string(const Error&)> in_words;  // on one line
};

// recipient-v1
void wrap_for_age(const Context& context, const AgeClient& client);
// identity-v1. An identity with no data stands for `default_key`.
void unwrap_for_age(const Context& context, const AgeClient& client,
                    const std::optional<KeySource>& default_key);

}  // namespace cpabe::ops
