// From the recipients that age is given to the stanzas that the plugin may write for them.
#pragma once

#include "core/recipients.hpp"

namespace cpabe::ops {

// A recipient that follows a public key's file reads that file now. Where the file does not exist,
// as on a colleague's machine, `default_public_key` is read instead. The fingerprint must match
// either way.
void add_age_recipient(const Context& context, Recipients& recipients, std::string_view text,
                       const std::optional<std::string>& default_public_key);

// Throws if age would write a header for these recipients that it could not read again, and warns
// if they leave little room for others.
void check_age_limits(const Context& context, const Recipients& recipients);

}  // namespace cpabe::ops
