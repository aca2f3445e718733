// The authorities that each tree's rules named when this user last accepted them. They are kept
// outside the tree, because whoever can change the rules could otherwise name their own.
#pragma once

#include "core/recipients.hpp"
#include "files/tree/tree.hpp"

namespace cpabe::ops {

struct Remembering {
  std::optional<std::string> directory;  // none for a user who has no place for such things
  bool confirmed = false;                // the user has given the fingerprints, and they match
  bool dry_run = false;
};

// Throws if the authorities are not those that are remembered, unless they are confirmed. Returns
// whether they were remembered for the first time.
bool check_known_authorities(const Context& context, const Tree& tree, const Recipients& recipients,
                             const Remembering& remembering);

}  // namespace cpabe::ops
