#include "policy/explain.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "base/text.hpp"

namespace cpabe::policy {
namespace {

template <class IsMet>
bool holds(const Node& node, const IsMet& is_met) {
  if (node.gate == Gate::none) return is_met(node.leaf);
  std::size_t met = 0;
  for (const Node& child : node.children) met += holds(child, is_met) ? 1 : 0;
  return met >= node.threshold;
}

struct Shortfall {
  std::vector<const Leaf*> leaves;
  std::size_t surprises = 0;  // leaves of which the key has nothing similar
};

// Takes the cheapest children of each gate, which is exact when no condition is repeated.
template <class IsMet, class IsClose>
Shortfall cheapest(const Node& node, const IsMet& is_met, const IsClose& is_close) {
  if (node.gate == Gate::none) {
    if (is_met(node.leaf)) return {};
    return {{&node.leaf}, is_close(node.leaf) ? 0U : 1U};
  }
  std::vector<Shortfall> options;
  for (const Node& child : node.children) options.push_back(cheapest(child, is_met, is_close));
  if (node.threshold < options.size()) {
    std::stable_sort(options.begin(), options.end(), [](const Shortfall& a, const Shortfall& b) {
      return std::pair(a.leaves.size(), a.surprises) < std::pair(b.leaves.size(), b.surprises);
    });
  }
  Shortfall total;
  for (const Shortfall& option : std::span(options).first(node.threshold)) {
    total.leaves.insert(total.leaves.end(), option.leaves.begin(), option.leaves.end());
    total.surprises += option.surprises;
  }
  return total;
}

std::vector<Leaf> distinct(const std::vector<const Leaf*>& leaves) {
  std::vector<Leaf> kept;
  std::set<std::string> seen;
  for (const Leaf* leaf : leaves) {
    if (seen.insert(to_string(*leaf)).second) kept.push_back(*leaf);
  }
  return kept;
}

// Tries every smaller set of the unmet conditions, if there are few enough of them.
void shrink(const Node& tree, const Holdings& holdings, std::vector<Leaf>& best) {
  std::vector<const Leaf*> unmet;
  std::size_t leaves = 0;
  for_each_leaf(tree, [&](const Leaf& leaf) {
    ++leaves;
    if (!holdings.meets(leaf)) unmet.push_back(&leaf);
  });
  const std::vector<Leaf> choices = distinct(unmet);
  if (choices.size() == unmet.size() || choices.size() > 14 || leaves > 64) return;
  for (unsigned set = 1; set < 1U << choices.size(); ++set) {
    if (static_cast<std::size_t>(std::popcount(set)) >= best.size()) continue;
    std::vector<Leaf> added;
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if ((set >> i & 1) != 0) added.push_back(choices[i]);
    }
    const auto is_met = [&](const Leaf& leaf) {
      return holdings.meets(leaf) || std::count(added.begin(), added.end(), leaf) != 0;
    };
    if (holds(tree, is_met)) best = std::move(added);
  }
}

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

Holdings::Holdings(std::span<const Attribute> attributes) {
  for (const auto& [name, value] : attributes) values_[name].push_back(value);
  for (auto& [name, values] : values_) std::sort(values.begin(), values.end());
}

bool Holdings::meets(const Leaf& leaf) const {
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

std::vector<Leaf> Holdings::missing(const Node& tree) const {
  // Comparing spellings is quadratic, and only chooses between equally short answers.
  std::size_t comparisons_left = 50'000;
  const auto is_close = [&](const Leaf& leaf) {
    if (comparisons_left <= values_.size()) return values_.contains(leaf.name);
    comparisons_left -= values_.size() + 1;
    return !remark_on(leaf).empty();
  };
  std::vector<Leaf> best =
      distinct(cheapest(
                   tree, [&](const Leaf& leaf) { return meets(leaf); }, is_close)
                   .leaves);
  shrink(tree, *this, best);
  return best;
}

// The key's attributes that resemble a missing condition.
std::string Holdings::remark_on(const Leaf& leaf) const {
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
  constexpr std::size_t most_shown = 6;
  const std::vector<Leaf> lacking = missing(tree);
  std::vector<std::string> needs, remarks;
  for (const Leaf& leaf : std::span(lacking).first(std::min(lacking.size(), most_shown))) {
    needs.push_back(to_string(leaf));
    std::string remark = remark_on(leaf);
    if (remark.empty()) continue;
    // Among several conditions, a bare value would not say which one it belongs to.
    const std::string name = write_name(leaf.name);
    if (lacking.size() > 1 && values_.contains(leaf.name) && !remark.starts_with(name + " ")) {
      remark.insert(0, name + " = ");
    }
    if (std::count(remarks.begin(), remarks.end(), remark) == 0) remarks.push_back(remark);
  }
  if (lacking.size() > most_shown) {
    needs.push_back(with_commas(lacking.size() - most_shown) + " more");
  }
  std::string text = "needs " + joined(needs, " and ");
  if (!remarks.empty()) text += "; the key has " + joined(remarks, ", and ");
  return printable(text);
}

std::string draw(const Node& tree, const Holdings* holdings) {
  std::string out;
  draw(tree, holdings, "", "", out);
  return out;
}

}  // namespace cpabe::policy
