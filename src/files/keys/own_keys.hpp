// Where a user's own keys are stored: the keyring, and the secret keys of their requests.
#pragma once

#include "platform/path.hpp"

namespace cpabe::ops {

struct OwnKeys {
  std::string directory;

  std::string keyring() const { return os::join(directory, "keys"); }
  std::string requests() const { return os::join(directory, "requests"); }
};

}  // namespace cpabe::ops
