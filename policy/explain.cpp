#include "policy/explain.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/doubts.hpp"
#include "policy/nearest.hpp"

namespace cpabe::policy {
namespace {

// Writes the nearest ways as a policy, and cuts them short where they are many.
class WaysInWords {
 public:
  std::string of(const Node& node, Gate parent = Gate::none) {
    constexpr std::size_t most_joined_by_and = 6;
    room_ -= std::min<std::size_t>(room_, 1);
    if (node.gate == Gate::none) {
      shown_.push_back(&node.leaf);
      return to_string(node.leaf);
    }
    std::vector<std::string> items;
    for (const Node& child : node.children) {
      const bool is_full = node.gate == Gate::all && items.size() == most_joined_by_and;
      if (is_full || (room_ == 0 && (!items.empty() || child.gate != Gate::none))) {
        items.push_back(with_commas(node.children.size() - items.size()) + " more");
        break;
      }
      const Node* const before = items.empty() ? nullptr : &node.children[items.size() - 1];
      if (node.gate != Gate::threshold && before != nullptr && before->gate == Gate::none &&
          child.gate == Gate::none && would_run_together(before->leaf, node.gate, child.leaf)) {
        items.back() = "(" + items.back() + ")";
      }
      const std::string item = of(child, node.gate);
      const bool is_repeat = node.gate == Gate::threshold && std::ranges::count(items, item) != 0;
      items.push_back(is_repeat ? "again(" + item + ")" : item);
    }
    if (node.gate == Gate::threshold) {
      return std::to_string(node.threshold) + " of (" + joined(items, ", ") + ")";
    }
    const std::string text = joined(items, node.gate == Gate::all ? " and " : " or ");
    return parent == Gate::all || parent == Gate::any ? "(" + text + ")" : text;
  }

  const std::vector<const Leaf*>& shown() const { return shown_; }

 private:
  std::size_t room_ = 17;  // in gates and conditions
  std::vector<const Leaf*> shown_;
};

constexpr std::string_view no_part =
    "no part to prove a negation: it is older than the declaration, or was delegated without that "
    "part, or another key of its holder has the attribute";

std::string kind_in_words(Kind kind) {
  return kind == Kind::text ? "text" : "a " + std::string(name_of(kind));
}

void draw(const Node& node, const Holdings* holdings, const std::string& branch,
          const std::string& indent, std::string& out) {
  out += branch;
  if (holdings != nullptr) out += holdings->satisfies(node) ? "[met] " : "[unmet] ";
  if (node.gate == Gate::none) {
    out += printable(to_string(node.leaf));
    if (node.leaf.rows() > 1) out += "  (" + counted(node.leaf.rows(), "row") + ")";
  } else if (node.gate == Gate::threshold) {
    out += std::to_string(node.threshold) + " of " + std::to_string(node.children.size());
  } else {
    out += node.gate == Gate::all ? "and" : "or";
  }
  out += '\n';
  for (const Node& child : node.children) {
    const bool last = &child == &node.children.back();
    draw(child, holdings, indent + (last ? "`-- " : "|-- "), indent + (last ? "    " : "|   "),
         out);
  }
}

}  // namespace

Holdings::Holdings(std::span<const Attribute> attributes, std::span<const Attribute> lacks)
    : lacks_(lacks.begin(), lacks.end()) {
  for (const auto& [name, value] : attributes) values_[name].push_back(value);
  for (auto& [name, values] : values_) std::sort(values.begin(), values.end());
}

bool Holdings::meets(const Leaf& leaf) const {
  return leaf.negated ? lacks_.contains(leaf.attribute()) : has_value_for(leaf);
}

bool Holdings::has_value_for(const Leaf& leaf) const {
  const auto found = values_.find(leaf.name);
  if (found == values_.end()) return false;
  const std::vector<Value>& values = found->second;
  const auto first =
      std::lower_bound(values.begin(), values.end(), Value{leaf.kind, leaf.text, leaf.range.low});
  return first != values.end() && leaf.is_met_by({leaf.name, *first});
}

bool Holdings::satisfies(const Node& node) const {
  return holds(node, [&](const Leaf& leaf) { return meets(leaf); });
}

std::optional<Node> Holdings::nearest(const Node& tree) const {
  // Comparing spellings is quadratic, and only orders equally short answers.
  std::size_t comparisons_left = 50'000;
  const auto is_close = [&](const Leaf& leaf) {
    if (comparisons_left <= values_.size()) return values_.contains(leaf.name);
    comparisons_left -= values_.size() + 1;
    return !remark_on(leaf).empty();
  };
  return nearest_ways(
      tree, [&](const Leaf& leaf) { return meets(leaf); }, is_close);
}

std::vector<Leaf> Holdings::missing(const Node& tree) const {
  const std::optional<Node> ways = nearest(tree);
  return ways ? first_way(*ways) : std::vector<Leaf>();
}

std::string Holdings::remark_on_negation(const Leaf& leaf) const {
  if (has_value_for(leaf)) return to_string(leaf.attribute());
  if (leaf.kind != Kind::flag && !values_.contains(leaf.name)) return "no " + write_name(leaf.name);
  return std::string(no_part);
}

// The key's attributes that resemble a missing condition.
std::string Holdings::remark_on(const Leaf& leaf) const {
  if (leaf.negated) return remark_on_negation(leaf);
  constexpr std::size_t most_shown = 4, most_compared = 64;
  const auto found = values_.find(leaf.name);
  if (found == values_.end()) {
    for (const auto& [name, values] : values_) {
      std::string held = to_string(Attribute{name, values[0]});
      if (is_near_miss(name, leaf.name)) return held + ", which is spelled differently";
      if (name == leaf.text || values[0].text == leaf.name) return held;
    }
    return {};
  }

  const std::span<const Value> values = found->second;
  std::vector<std::string> shown;
  for (const Value& value : values.first(std::min(values.size(), most_compared))) {
    if (value.kind != leaf.kind) continue;
    if (is_near_miss(value.text, leaf.text)) {
      return write_value(value) + ", which is spelled differently";
    }
    if (shown.size() <= most_shown) {
      shown.push_back(shown.size() < most_shown ? write_value(value) : "...");
    }
  }
  if (!shown.empty()) return joined(shown, ", ");
  const Value& other = values[0];
  const std::string held = to_string(Attribute{leaf.name, other});
  if (other.kind == Kind::flag) return held + " with no value";
  if (leaf.kind == Kind::flag) return held + ", not the name alone";
  return held + ", which is " + kind_in_words(other.kind) + " where " + kind_in_words(leaf.kind) +
         " is wanted";
}

std::string Holdings::shortfall(const Node& tree) const {
  const Node ways = nearest(tree).value();
  WaysInWords words;
  std::string text = "needs " + words.of(ways);
  std::vector<std::string> remarks;
  for (const Leaf* const shown : words.shown()) {
    const Leaf& leaf = *shown;
    std::string remark = remark_on(leaf);
    if (remark.empty()) continue;
    // Among several conditions, a bare value would not say which one it belongs to.
    const std::string name = write_name(leaf.name);
    if (ways.gate != Gate::none && !leaf.negated && values_.contains(leaf.name) &&
        !remark.starts_with(name + " ")) {
      remark.insert(0, name + " = ");
    }
    if (std::count(remarks.begin(), remarks.end(), remark) == 0) remarks.push_back(remark);
  }
  if (!remarks.empty()) text += "; the key has " + joined(remarks, ", and ");
  return printable(text);
}

std::string draw(const Node& tree, const Holdings* holdings) {
  std::string out;
  draw(tree, holdings, "", "", out);
  return out;
}

}  // namespace cpabe::policy
