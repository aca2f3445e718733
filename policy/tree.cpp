#include "policy/tree.hpp"

#include <algorithm>

#include "policy/doubts.hpp"
#include "policy/limits.hpp"

namespace cpabe::policy {
namespace {

// `and` binds tighter than `or`, so brackets around it there only help the eye.
bool is_bracketed(const Node& child, Gate parent, bool generous) {
  const bool infix = child.gate == Gate::all || child.gate == Gate::any;
  if (!infix || parent == Gate::threshold) return false;
  return generous || !(parent == Gate::any && child.gate == Gate::all);
}

std::size_t nesting(const Node& node, bool generous) {
  std::size_t deepest = 0;
  for (const Node& child : node.children) {
    const std::size_t brackets = is_bracketed(child, node.gate, generous) ? 1 : 0;
    deepest = std::max(deepest, nesting(child, generous) + brackets);
  }
  return deepest + (node.gate == Gate::threshold ? 1 : 0);
}

// The number of gates that have a single child, minus the number of leaves.
std::ptrdiff_t idle_surplus(const Node& node) {
  std::ptrdiff_t surplus = node.children.empty() ? -1 : node.children.size() == 1 ? 1 : 0;
  for (const Node& child : node.children) surplus += idle_surplus(child);
  return surplus;
}

const Leaf& first_leaf_of(const Node& node) {
  return node.gate == Gate::none ? node.leaf : first_leaf_of(node.children.at(0));
}

// The label that is written once, before the whole gate.
const std::string* label_of_gate(const Node& node) {
  if (node.gate == Gate::none || !has_labels(node)) return nullptr;
  return sole_authority_of(node);
}

// The leaf that is written first or last, unless a bracket or a label stands outside it.
const Leaf* leaf_at_edge(const Node& node, Gate parent, bool generous, bool last) {
  if (node.gate == Gate::none) return node.leaf.authority.empty() ? &node.leaf : nullptr;
  if (node.gate == Gate::threshold || is_bracketed(node, parent, generous)) return nullptr;
  return leaf_at_edge(last ? node.children.back() : node.children.front(), node.gate, generous,
                      last);
}

// Whether the parser would doubt the flag that begins the next item, as in `dept = legal or audit`.
bool runs_into_next(const Node& parent, std::size_t item, bool generous) {
  if (parent.gate == Gate::threshold || item + 1 >= parent.children.size()) return false;
  const Leaf* const value = leaf_at_edge(parent.children[item], parent.gate, generous, true);
  const Leaf* const flag = leaf_at_edge(parent.children[item + 1], parent.gate, generous, false);
  return value != nullptr && flag != nullptr && would_run_together(*value, parent.gate, *flag);
}

// Brackets set a value apart from a flag. Where there is no depth to spare, the flag is quoted.
void write(const Node& node, bool generous, std::string& out, bool quote_first = false) {
  if (const std::string* const label = label_of_gate(node)) {
    const bool is_infix = node.gate != Gate::threshold;
    out += *label + (is_infix ? "::(" : "::");
    write(with_authority(node, ""), generous, out);
    if (is_infix) out += ')';
    return;
  }
  if (node.gate == Gate::none) {
    out += quote_first ? in_double_quotes(node.leaf.name) : to_string(node.leaf);
  }
  const bool is_threshold = node.gate == Gate::threshold;
  if (is_threshold) out += std::to_string(node.threshold) + " of (";
  const std::vector<bool> repeats =
      is_threshold ? repeats_among(node.children) : std::vector<bool>();
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    const Node& child = node.children[i];
    if (i > 0) out += node.gate == Gate::all ? " and " : node.gate == Gate::any ? " or " : ", ";
    const bool is_repeat = is_threshold && repeats[i], runs_on = runs_into_next(node, i, generous);
    const bool bracketed =
        is_repeat || (runs_on && generous) ||
        (is_bracketed(child, node.gate, generous) && label_of_gate(child) == nullptr);
    if (bracketed) out += is_repeat ? "again(" : "(";
    write(child, generous, out, quote_first);
    if (bracketed) out += ')';
    quote_first = runs_on && !generous;
  }
  if (is_threshold) out += ')';
}

}  // namespace

Leaf Leaf::of(const Attribute& attribute) {
  const Value& value = attribute.value;
  return {value.kind, attribute.name, value.text, {value.number, value.number}};
}

Leaf Leaf::negation_of(const Attribute& attribute) {
  Leaf leaf = of(attribute);
  leaf.negated = true;
  return leaf;
}

bool Leaf::is_met_by(const Attribute& attribute) const {
  const Value& value = attribute.value;
  return attribute.name == name && value.kind == kind && value.text == text &&
         range.contains(value.number);
}

std::size_t Leaf::rows() const { return is_range() && !negated ? cover(kind, range).size() : 1; }

Node Node::all_of(std::vector<Node> children) {
  if (children.size() == 1) return std::move(children[0]);
  return {Gate::all, children.size(), std::move(children)};
}

Node Node::any_of(std::vector<Node> children) {
  if (children.size() == 1) return std::move(children[0]);
  return {Gate::any, 1, std::move(children)};
}

void join(std::vector<Node>& children, Node child, Gate gate) {
  if (child.gate != gate) return children.push_back(std::move(child));
  for (Node& grandchild : child.children) children.push_back(std::move(grandchild));
}

bool has_negation(const Node& tree) {
  return tree.leaf.negated || std::ranges::any_of(tree.children, has_negation);
}

bool has_labels(const Node& tree) { return !first_leaf_of(tree).authority.empty(); }

const std::string* sole_authority_of(const Node& tree) {
  const std::string& first = first_leaf_of(tree).authority;
  bool differs = false;
  for_each_leaf(tree, [&](const Leaf& leaf) { differs = differs || leaf.authority != first; });
  return differs ? nullptr : &first;
}

Node with_authority(Node tree, const std::string& label) {
  for_each_leaf(tree, [&](Leaf& leaf) { leaf.authority = label; });
  return tree;
}

std::size_t max_tree_height() { return 3 * (max_nesting + 1); }

std::size_t nesting_of(const Node& tree) { return nesting(tree, false); }

bool has_too_many_idle_gates(const Node& tree) {
  return idle_surplus(tree) > static_cast<std::ptrdiff_t>(max_nesting);
}

std::string to_string(const Leaf& leaf) {
  const auto [low, high] = leaf.range;
  const std::string prefix = leaf.authority.empty() ? "" : leaf.authority + "::";
  if (leaf.negated) return negation_to_string(leaf.attribute(), prefix);
  if (low == high) return prefix + to_string(leaf.attribute());
  const auto written = [&](std::uint64_t number) { return write_value({leaf.kind, {}, number}); };
  const std::string name = prefix + write_name(leaf.name);
  if (high == largest_value(leaf.kind)) return name + " >= " + written(low);
  if (low == 0) return name + " <= " + written(high);
  return name + " in " + written(low) + ".." + written(high);
}

std::string to_string(const Node& tree) {
  std::string text;
  write(tree, nesting(tree, true) < max_nesting, text);
  return text;
}

Node Access::whole() const {
  std::vector<Node> conditions{policy};
  if (!revoked.empty()) {
    const RangeSet standing = revoked.complement();
    std::vector<Node> ranges;
    for (const Range& range : standing.ranges()) {
      ranges.push_back(Node::of({Kind::serial, "", "", range}));
    }
    conditions.push_back(Node::any_of(std::move(ranges)));
  }
  if (date) conditions.push_back(Node::of({Kind::expiry, "", "", {*date, last_day}}));
  return Node::all_of(std::move(conditions));
}

std::size_t rows_for_revoking(const RangeSet& revoked) {
  if (revoked.empty()) return 0;
  const RangeSet standing = revoked.complement();
  std::size_t rows = 0;
  for (const Range& range : standing.ranges()) rows += cover(Kind::serial, range).size();
  return rows;
}

}  // namespace cpabe::policy
