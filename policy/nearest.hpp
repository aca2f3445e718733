// The least that a key lacks for a policy. This only informs people.
#pragma once

#include <functional>

#include "policy/tree.hpp"

namespace cpabe::policy {

using LeafTest = std::function<bool(const Leaf&)>;

bool holds(const Node& node, const LeafTest& is_met);

// A policy over the unmet conditions, with an alternative for each way to meet the tree that needs
// the fewest of them; nothing if the tree is met. Ways whose conditions are close to being met come
// first. Where a large policy repeats conditions, each way is enough, but perhaps not the shortest.
std::optional<Node> nearest_ways(const Node& tree, const LeafTest& is_met,
                                 const LeafTest& is_close);

// The conditions of the first way, each once.
std::vector<Leaf> first_way(const Node& ways);

}  // namespace cpabe::policy
