// Recipients and identities for the age tool.
#pragma once

#include "ops/keys/sources.hpp"
#include "ops/recipients.hpp"

namespace cpabe::ops {

// One for each of ours.
Strings make_age_recipients(const Context& context, const Recipients& recipients);

struct IdentityRequest {
  KeySource key;
  bool by_path = false;  // it names the key's file, in place of holding the key
  std::string output;
  bool replace = false;
};

void write_age_identity(const Context& context, Guard& guard, const IdentityRequest& request);

}  // namespace cpabe::ops
