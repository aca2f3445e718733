// The two state machines of age's plugin protocol (C2SP, age-plugin.md).
#pragma once

#include "format/age/messages.hpp"

namespace cpabe::format {

// recipient-v1
void wrap_for_age(io::AgeChannel& client);
// identity-v1. An identity with no data stands for the key at `default_key`.
void unwrap_for_age(io::AgeChannel& client, const std::string& default_key);

}  // namespace cpabe::format
