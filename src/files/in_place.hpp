// Puts an output in its input's place, as Bethencourt's toolkit does. The input goes only once the
// output has been synced, read back and found right.
#pragma once

#include "files/guard.hpp"
#include "core/keys/keyring.hpp"
#include "core/recipients.hpp"

namespace cpabe::ops {

struct InPlaceRequest {
  std::string input, output;  // they may be the same file
  bool keep_input = false;
};

void encrypt_in_place(const Context& context, Guard& guard, const Recipients& recipients,
                      const InPlaceRequest& request);
void decrypt_in_place(const Context& context, Guard& guard, Keyring& keys,
                      const InPlaceRequest& request);

}  // namespace cpabe::ops
