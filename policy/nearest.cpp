#include "policy/nearest.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <span>

namespace cpabe::policy {
namespace {

struct Lack {
  std::optional<Node> ways = {};
  std::size_t conditions = 0;
  std::size_t surprises = 0;  // conditions of the first way that are not close to being met
};

void sort_by_nearness(std::vector<Lack>& options) {
  std::stable_sort(options.begin(), options.end(), [](const Lack& a, const Lack& b) {
    return std::pair(a.conditions, a.surprises) < std::pair(b.conditions, b.surprises);
  });
}

// An `and` or an `or`, with no gate of its own kind and no condition twice among its children.
Node flat_gate(Gate gate, std::vector<Node> items) {
  std::vector<Node> children;
  std::set<Leaf> seen;
  for (Node& item : items) {
    for (Node& child : item.gate == gate ? std::span(item.children) : std::span(&item, 1)) {
      if (child.gate != Gate::none || seen.insert(child.leaf).second) {
        children.push_back(std::move(child));
      }
    }
  }
  return gate == Gate::all ? Node::all_of(std::move(children)) : Node::any_of(std::move(children));
}

Node some_of(std::size_t needed, std::vector<Node> items) {
  if (needed == items.size()) return flat_gate(Gate::all, std::move(items));
  if (needed == 1) return flat_gate(Gate::any, std::move(items));
  return {Gate::threshold, needed, std::move(items)};
}

// Takes the cheapest children of each gate, which is exact when no condition is repeated. Those
// that tie for the last places stay as alternatives.
Lack cheapest(const Node& node, const LeafTest& is_met, const LeafTest& is_close) {
  if (node.gate == Gate::none) {
    return is_met(node.leaf) ? Lack{} : Lack{node, 1, is_close(node.leaf) ? 0U : 1U};
  }
  std::vector<Lack> options;
  for (const Node& child : node.children) options.push_back(cheapest(child, is_met, is_close));
  const bool has_choice = node.threshold < options.size();
  if (has_choice) sort_by_nearness(options);

  Lack total;
  for (const Lack& option : std::span(options).first(node.threshold)) {
    total.conditions += option.conditions;
    total.surprises += option.surprises;
  }
  if (total.conditions == 0) return total;

  const std::size_t dearest = options[node.threshold - 1].conditions;
  std::vector<Node> certain, tied;
  std::size_t places = node.threshold;
  for (Lack& option : options) {
    if (!has_choice || option.conditions < dearest) {
      --places;
      if (option.ways) certain.push_back(std::move(*option.ways));
    } else if (option.conditions == dearest) {
      tied.push_back(std::move(option.ways.value()));
    }
  }
  if (places > 0) certain.push_back(some_of(places, std::move(tied)));
  total.ways = flat_gate(Gate::all, std::move(certain));
  return total;
}

// Each unmet condition once, if one of them is repeated and there are few enough to try every set.
std::vector<Leaf> conditions_to_try(const Node& tree, const LeafTest& is_met) {
  constexpr std::size_t most_conditions = 14, most_leaves = 64;
  std::vector<Leaf> unmet;
  std::size_t leaves = 0;
  bool repeats = false;
  for_each_leaf(tree, [&](const Leaf& leaf) {
    if (++leaves > most_leaves || is_met(leaf)) return;
    const bool is_known = std::count(unmet.begin(), unmet.end(), leaf) != 0;
    repeats = repeats || is_known;
    if (!is_known) unmet.push_back(leaf);
  });
  if (!repeats || unmet.size() > most_conditions || leaves > most_leaves) unmet.clear();
  return unmet;
}

Node smallest_sets(const Node& tree, const std::vector<Leaf>& unmet, const LeafTest& is_met,
                   const LeafTest& is_close) {
  std::vector<Lack> found;
  for (int size = 1; found.empty(); ++size) {
    for (unsigned set = 1; set < 1U << unmet.size(); ++set) {
      if (std::popcount(set) != size) continue;
      std::vector<Node> added;
      for (std::size_t i = 0; i < unmet.size(); ++i) {
        if ((set >> i & 1) != 0) added.push_back(Node::of(unmet[i]));
      }
      const auto is_met_then = [&](const Leaf& leaf) {
        return is_met(leaf) || std::any_of(added.begin(), added.end(),
                                           [&](const Node& n) { return n.leaf == leaf; });
      };
      if (holds(tree, is_met_then)) {
        found.push_back(cheapest(Node::all_of(std::move(added)), is_met, is_close));
      }
    }
  }
  sort_by_nearness(found);
  std::vector<Node> ways;
  ways.reserve(found.size());
  for (Lack& one : found) ways.push_back(std::move(one.ways.value()));
  return Node::any_of(std::move(ways));
}

void add_first_way(const Node& node, std::set<Leaf>& seen, std::vector<Leaf>& way) {
  if (node.gate == Gate::none && seen.insert(node.leaf).second) way.push_back(node.leaf);
  for (const Node& child : std::span(node.children).first(node.threshold)) {
    add_first_way(child, seen, way);
  }
}

}  // namespace

bool holds(const Node& node, const LeafTest& is_met) {
  if (node.gate == Gate::none) return is_met(node.leaf);
  std::size_t met = 0;
  for (const Node& child : node.children) met += holds(child, is_met) ? 1 : 0;
  return met >= node.threshold;
}

std::optional<Node> nearest_ways(const Node& tree, const LeafTest& is_met,
                                 const LeafTest& is_close) {
  if (holds(tree, is_met)) return std::nullopt;
  const std::vector<Leaf> unmet = conditions_to_try(tree, is_met);
  if (!unmet.empty()) return smallest_sets(tree, unmet, is_met, is_close);
  return cheapest(tree, is_met, is_close).ways;
}

std::vector<Leaf> first_way(const Node& ways) {
  std::set<Leaf> seen;
  std::vector<Leaf> way;
  add_first_way(ways, seen, way);
  return way;
}

}  // namespace cpabe::policy
