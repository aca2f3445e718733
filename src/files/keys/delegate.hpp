// A key with some of another key's attributes, made without the authority.
#pragma once

#include "core/policy_text.hpp"
#include "files/keys/sources.hpp"

namespace cpabe::ops {

struct DelegateRequest {
  KeySource parent;
  Strings attributes;  // a name alone stands for its values, unless the key holds it as a flag
  std::string output;
  bool replace = false;
  Unlock unlock;
  ChoosePassphrase new_passphrase;
  Strings lacks = {};        // the negative parts to copy; a name alone stands for all of its own
  io::Sink* sink = nullptr;  // takes the place of the output
};

format::Holder delegate_key(const Context& context, Guard& guard, const DelegateRequest& request);

}  // namespace cpabe::ops
