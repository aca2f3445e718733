// New stanzas for encrypted files on disk.
#pragma once

#include "core/rewrapping.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct RewrapRequest {
  Strings files;
  // With this, the one input stays as it is and may be "-", and there is an output even if nothing
  // has to change.
  std::optional<std::string> output = {};
  bool names_its_input = true;  // if not, an empty one is taken for a mistake in the request
  bool recursive = false;
  bool replace = false;  // the output
  bool dry_run = false;
  RewrapOptions options = {};
};

void rewrap_files(const Context& context, Guard& guard, Keyring& keys, Audience& audience,
                  const RewrapRequest& request, FileListener& listener);

}  // namespace cpabe::ops
