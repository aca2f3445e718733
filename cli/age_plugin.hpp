// age-plugin-cpabe: the two state machines of age's plugin protocol (C2SP, age-plugin.md).
#pragma once

#include "io/age_messages.hpp"

namespace cpabe::cli {

void wrap_for_age(io::AgeChannel& client);    // recipient-v1
void unwrap_for_age(io::AgeChannel& client);  // identity-v1

}  // namespace cpabe::cli
