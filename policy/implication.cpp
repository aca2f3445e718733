// Both policies become one circuit of threshold gates, in which equal parts are shared. A search in
// the manner of Davis, Logemann and Loveland then looks for inputs that make the narrow policy true
// and the wide one false. The implication holds if there are none.
#include "policy/implication.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace cpabe::policy {
namespace {

using Index = std::size_t;

// Thrown when the bound on work is reached.
struct GaveUp {};

class Effort {
 public:
  void spend(std::size_t steps) {
    if (steps > left_) throw GaveUp();
    left_ -= steps;
  }

 private:
  std::size_t left_ = 4'000'000;  // a few hundredths of a second
};

// An input has no children.
struct Unit {
  std::size_t threshold = 0;
  std::vector<Index> children = {};  // sorted, and perhaps repeated
  std::vector<Index> parents = {};   // once for each time that it is their child
};

class Circuit {
 public:
  Circuit(const Node& a, const Node& b, Effort& effort) : effort_(effort) {
    for (const Node* tree : {&a, &b}) {
      for_each_leaf(*tree, [&](const Leaf& leaf) {
        std::set<std::uint64_t>& starts = starts_[key_of(leaf)];
        starts.insert({leaf.range.low, leaf.range.high + 1});
      });
    }
  }

  Index add(const Node& node) {
    std::vector<Index> children;
    if (node.gate == Gate::none) {
      const std::set<std::uint64_t>& starts = starts_.at(key_of(node.leaf));
      for (auto start = starts.find(node.leaf.range.low);
           start != starts.end() && *start <= node.leaf.range.high; ++start) {
        effort_.spend(8);
        const auto [entry, is_new] = inputs_.try_emplace(&*start, units.size());
        if (is_new) units.emplace_back();
        children.push_back(entry->second);
      }
    }
    for (const Node& child : node.children) children.push_back(add(child));
    return gate(std::max<std::size_t>(node.threshold, 1), std::move(children));
  }

  std::vector<Unit> units;

 private:
  using Key = std::tuple<Kind, std::string_view, std::string_view, bool, std::string_view>;

  // A negated leaf is an input of its own: a key may have neither the attribute nor the part.
  static Key key_of(const Leaf& leaf) {
    return {leaf.kind, leaf.name, leaf.text, leaf.negated, leaf.authority};
  }

  Index gate(std::size_t threshold, std::vector<Index> children) {
    if (children.size() == 1) return children[0];
    std::sort(children.begin(), children.end());
    const auto [entry, is_new] = gates_.try_emplace({threshold, children}, units.size());
    if (!is_new) return entry->second;
    for (const Index child : children) units[child].parents.push_back(units.size());
    units.push_back({threshold, std::move(children)});
    return entry->second;
  }

  Effort& effort_;
  // The ends of all ranges cut a name's values into intervals. Each interval is an input: whether
  // the key holds a value in it. A flag or a text has the one interval 0..0.
  std::map<Key, std::set<std::uint64_t>> starts_;
  std::map<const std::uint64_t*, Index> inputs_;
  std::map<std::pair<std::size_t, std::vector<Index>>, Index> gates_;
};

class Search {
 public:
  Search(const std::vector<Unit>& units, Effort& effort)
      : units_(units), states_(units.size()), effort_(effort) {}

  bool can_be(Index true_unit, Index false_unit) {
    bool consistent = assume(false_unit, false) && assume(true_unit, true);
    std::vector<std::pair<Index, std::size_t>> guesses;  // each with the trail's size before it
    while (consistent || !guesses.empty()) {
      if (consistent) {
        const auto next = next_guess();
        if (!next) return true;
        guesses.emplace_back(*next, trail_.size());
        consistent = assume(*next, true);
      } else {
        const auto [unit, size] = guesses.back();
        guesses.pop_back();
        undo_to(size);
        consistent = assume(unit, false);
      }
    }
    return false;
  }

 private:
  struct State {
    std::optional<bool> value;
    std::size_t true_children = 0, false_children = 0;
  };

  // Sets the unit, and all that follows from it. Returns false on a contradiction.
  bool assume(Index first, bool value) {
    std::vector<std::pair<Index, bool>> pending{{first, value}};
    while (!pending.empty()) {
      const auto [unit, wanted] = pending.back();
      pending.pop_back();
      State& state = states_[unit];
      if (state.value == !wanted) return false;
      if (state.value) continue;
      state.value = wanted;
      trail_.push_back(unit);
      effort_.spend(1 + units_[unit].parents.size());
      for (const Index parent : units_[unit].parents) {
        ++(wanted ? states_[parent].true_children : states_[parent].false_children);
        draw_conclusions(parent, !wanted, pending);
      }
      draw_conclusions(unit, wanted, pending);
      if (contradicts_a_threshold(unit)) return false;
    }
    return true;
  }

  // The gate's children are forced to `forced` if it has that value and they have no slack left.
  void draw_conclusions(Index gate, bool forced, std::vector<std::pair<Index, bool>>& pending) {
    const Unit& unit = units_[gate];
    const State& state = states_[gate];
    if (unit.children.empty()) return;
    const std::size_t most_true = unit.children.size() - state.false_children;
    if (state.true_children >= unit.threshold || most_true < unit.threshold) {
      pending.emplace_back(gate, most_true >= unit.threshold);
      return;
    }
    const bool tight =
        forced ? most_true == unit.threshold : state.true_children + 1 == unit.threshold;
    if (state.value != forced || !tight) return;
    effort_.spend(unit.children.size());
    for (const Index child : unit.children) {
      if (!states_[child].value) pending.emplace_back(child, forced);
    }
  }

  // If k of some children hold, and all but d of those are another gate's children too, then k - d
  // of that gate's hold. Without this rule, 11 of 30 would be compared with 10 of 30 case by case.
  bool contradicts_a_threshold(Index gate) {
    const std::size_t threshold = units_[gate].threshold;
    if (threshold <= 1 || threshold == units_[gate].children.size()) return false;
    thresholds_.push_back(gate);
    const bool value = states_[gate].value.value();
    return std::any_of(thresholds_.begin(), thresholds_.end(), [&](Index other) {
      effort_.spend(1);
      if (states_[other].value == value) return false;
      const Unit &met = units_[value ? gate : other], &unmet = units_[value ? other : gate];
      effort_.spend(met.children.size() + unmet.children.size());
      std::vector<Index> own;
      std::set_difference(met.children.begin(), met.children.end(), unmet.children.begin(),
                          unmet.children.end(), std::back_inserter(own));
      return met.threshold >= own.size() + unmet.threshold;
    });
  }

  // A child for a gate that is to be true, and lacks true children. Once there is no such gate, the
  // inputs that are still open can all be false, because no gate has a negation.
  std::optional<Index> next_guess() {
    for (auto gate = trail_.rbegin(); gate != trail_.rend(); ++gate) {
      effort_.spend(1);
      const State& state = states_[*gate];
      if (state.value != true || state.true_children >= units_[*gate].threshold) continue;
      for (const Index child : units_[*gate].children) {
        effort_.spend(1);
        if (!states_[child].value) return child;
      }
    }
    return std::nullopt;
  }

  void undo_to(std::size_t size) {
    for (; trail_.size() > size; trail_.pop_back()) {
      const Index unit = trail_.back();
      const bool value = std::exchange(states_[unit].value, std::nullopt).value();
      for (const Index parent : units_[unit].parents) {
        --(value ? states_[parent].true_children : states_[parent].false_children);
      }
      if (!thresholds_.empty() && thresholds_.back() == unit) thresholds_.pop_back();
    }
  }

  const std::vector<Unit>& units_;
  std::vector<State> states_;
  std::vector<Index> trail_, thresholds_;  // the units that have a value, in order
  Effort& effort_;
};

}  // namespace

bool is_shown_to_imply(const Node& narrow, const Node& wide) {
  if (narrow == wide) return true;
  try {
    Effort effort;
    Circuit circuit(narrow, wide, effort);
    const Index narrow_unit = circuit.add(narrow), wide_unit = circuit.add(wide);
    return !Search(circuit.units, effort).can_be(narrow_unit, wide_unit);
  } catch (const GaveUp&) {
    return false;
  }
}

}  // namespace cpabe::policy
