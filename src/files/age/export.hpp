// Recipients and identities for the age tool.
#pragma once

#include "core/recipients.hpp"
#include "files/keys/sources.hpp"

namespace cpabe::ops {

// One age recipient for each public key. Each holds a copy of its key, unless `followed` gives the
// paths of the keys' files, in the same order; then it names the file.
Strings make_age_recipients(const Context& context, const Recipients& recipients,
                            const Strings& followed = {});

struct IdentityRequest {
  KeySource key;
  bool by_path = false;  // it names the key's file, in place of holding the key
  std::string output;
  bool replace = false;
};

void write_age_identity(const Context& context, Guard& guard, const IdentityRequest& request);

}  // namespace cpabe::ops
