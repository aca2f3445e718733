// The authorities that a tree's rules name, and what this user remembers of them.
#pragma once

#include "files/public_keys.hpp"
#include "files/tree/trees.hpp"

namespace cpabe::ops {

// `fingerprints` are those that the user has given. Both throw if the authorities may have been
// swapped: the first by the rules' own list, and the second by what is remembered.
Recipients load_public_keys(const Context& context, Guard& guard, const Tree& tree,
                            const Strings& fingerprints);
void check_pin_of(const Context& context, Trees& trees, const Tree& tree,
                  const Recipients& recipients, const Strings& fingerprints);

// For readers. Remembers the authorities and the revocations of the trees of these paths, and of
// any that have been found, as encrypting would. Otherwise a later pull could swap the public key,
// or a checkout bring back an old one, before this user's first encryption. What is wrong with a
// tree is left for the commands that depend on it.
void meet_trees(const Context& context, Trees& trees, const Strings& paths);

}  // namespace cpabe::ops
