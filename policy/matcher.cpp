#include "policy/matcher.hpp"

#include <algorithm>

namespace cpabe::policy {

Matcher::Matcher(const Node& tree) {
  add(tree, 0);
  for (auto& [key, list] : conditions_) {
    std::sort(list.begin(), list.end(),
              [](const Condition& a, const Condition& b) { return a.range < b.range; });
    std::uint64_t highest = 0;
    for (Condition& one : list) one.highest = highest = std::max(highest, one.range.high);
  }
}

void Matcher::add(const Node& node, std::size_t parent) {
  const std::size_t own = counters_.size();
  counters_.push_back({parent, std::max<std::size_t>(node.threshold, 1)});
  const Leaf& leaf = node.leaf;
  if (node.gate == Gate::none) {
    conditions_[{leaf.negated, leaf.kind, leaf.name, leaf.text}].push_back({leaf.range, own});
  }
  for (const Node& child : node.children) add(child, own);
}

bool Matcher::meet(std::size_t counter) {
  for (;; counter = counters_[counter].parent) {
    Counter& node = counters_[counter];
    node.met = node.trial == trial_ ? node.met + 1 : 1;
    node.trial = trial_;
    if (node.met != node.threshold) return false;
    if (counter == 0) return true;
  }
}

bool Matcher::meet(const Attribute& attribute, bool negated) {
  const Value& value = attribute.value;
  const auto found = conditions_.find({negated, value.kind, attribute.name, value.text});
  if (found == conditions_.end()) return false;
  const std::vector<Condition>& list = found->second;
  auto next = std::partition_point(list.begin(), list.end(), [&](const Condition& one) {
    return one.range.low <= value.number;
  });
  while (next != list.begin() && (--next)->highest >= value.number) {
    if (next->range.contains(value.number) && meet(next->counter)) return true;
  }
  return false;
}

bool Matcher::is_satisfied_by(std::span<const Attribute> attributes,
                              std::span<const Attribute> lacks) {
  ++trial_;
  return std::ranges::any_of(attributes, [&](const Attribute& one) { return meet(one, false); }) ||
         std::ranges::any_of(lacks, [&](const Attribute& one) { return meet(one, true); });
}

}  // namespace cpabe::policy
