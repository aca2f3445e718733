// Puts an output in its input's place, as Bethencourt's toolkit does. The input goes only once the
// output has been synced, read back and found right.
#pragma once

#include "core/keys/keyring.hpp"
#include "files/guard.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct InPlaceRequest {
  std::string input, output;  // they may be the same file
  bool keep_input = false;
  bool insecure = false;  // an authority on such a curve is meant
};

// The toolkit's scripts expect to overwrite. So one encrypted file replaces another, and any other
// file that differs is moved aside as NAME.~1~.
void encrypt_in_place(const Context& context, Guard& guard, Audience& audience,
                      const InPlaceRequest& request);
void decrypt_in_place(const Context& context, Guard& guard, Keyring& keys,
                      const InPlaceRequest& request);

}  // namespace cpabe::ops
