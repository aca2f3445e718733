// A policy across authorities, as an OR of ANDs over them.
#pragma once

#include <map>

#include "policy/tree.hpp"

namespace cpabe::policy {

// One way to satisfy a policy: what it needs from each authority, by label. The leaves have none.
using Alternative = std::map<std::string, Node>;

// Every leaf of the tree has a label. No two alternatives are for one and the same authority alone.
// Throws if there would be more than `most`, or too many rows.
std::vector<Alternative> alternatives_of(const Node& tree, std::size_t most);

// With labels on its leaves again.
Node to_tree(const Alternative& alternative);

}  // namespace cpabe::policy
