// Every gate is taken as k of n. Its children that belong to one authority form a group, of which j
// may be asked for in one clause. So only the ways to share k among the groups and the other
// children are listed, and `2 of (h::a, h::b, h::c, u::d)` has two alternatives, not six.
#include "policy/alternatives.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/limits.hpp"

namespace cpabe::policy {
namespace {

using Alternatives = std::vector<Alternative>;

Node combined(Node first, Node second, Gate gate) {
  std::vector<Node> children;
  join(children, std::move(first), gate);
  join(children, std::move(second), gate);
  return gate == Gate::all ? Node::all_of(std::move(children)) : Node::any_of(std::move(children));
}

Node some_of(const std::vector<Node>& items, std::size_t count) {
  if (count != 1 && count != items.size()) return {Gate::threshold, count, items};
  std::vector<Node> children;
  for (const Node& item : items) join(children, item, count == 1 ? Gate::any : Gate::all);
  return count == 1 ? Node::any_of(std::move(children)) : Node::all_of(std::move(children));
}

class Expansion {
 public:
  explicit Expansion(std::size_t most) : most_(most) {}

  Alternatives of(const Node& node) {
    if (const std::string* const label = sole_authority_of(node)) {
      return {{{*label, with_authority(node, "")}}};
    }
    std::map<std::string, std::vector<Node>> groups;
    std::vector<const Node*> others;
    for (const Node& child : node.children) {
      const std::string* const label = sole_authority_of(child);
      label != nullptr ? groups[*label].push_back(with_authority(child, ""))
                       : others.push_back(&child);
    }

    Progress progress{node.threshold, node.children.size(), {{0, {Alternative()}}}};
    for (const auto& group : groups) {
      advance(progress, group.second.size(), [&](std::size_t count) {
        return Alternatives{{{group.first, some_of(group.second, count)}}};
      });
    }
    for (const Node* const child : others) {
      const Alternatives own = of(*child);
      advance(progress, 1, [&](std::size_t /*count*/) -> const Alternatives& { return own; });
    }
    return merged(std::move(progress.by_count.at(node.threshold)));
  }

 private:
  struct Progress {
    std::size_t needed, children_left;
    // By how many children they satisfy so far. Each can still reach `needed`.
    std::map<std::size_t, Alternatives> by_count;
  };

  // Takes in `size` more children. `ways_to(j)` gives the ways to satisfy j of them.
  template <class WaysTo>
  void advance(Progress& progress, std::size_t size, WaysTo ways_to) {
    progress.children_left -= size;
    std::map<std::size_t, Alternatives> next;
    std::size_t total = 0;
    for (auto& [count, starts] : progress.by_count) {
      const std::size_t missing = progress.needed - count;
      const std::size_t least = missing - std::min(missing, progress.children_left);
      for (std::size_t more = std::max<std::size_t>(least, 1); more <= std::min(size, missing);
           ++more) {
        for (const Alternative& added : ways_to(more)) {
          if ((total += starts.size()) > most_) throw too_many();
          for (const Alternative& start : starts) next[count + more].push_back(both(start, added));
        }
      }
      if (least != 0) continue;
      if ((total += starts.size()) > most_) throw too_many();
      std::ranges::move(starts, std::back_inserter(next[count]));
    }
    progress.by_count = std::move(next);
  }

  Alternative both(Alternative result, const Alternative& added) {
    for (const auto& [label, tree] : added) {
      const auto [entry, is_new] = result.try_emplace(label, tree);
      if (!is_new && entry->second != tree) {
        entry->second = combined(std::move(entry->second), tree, Gate::all);
      }
    }
    for (const auto& [label, tree] : result) {
      for_each_leaf(tree, [&](const Leaf& /*leaf*/) { ++leaves_copied_; });
    }
    if (leaves_copied_ > 16 * max_rows) throw too_many();
    return result;
  }

  static Alternatives merged(Alternatives all) {
    Alternatives result;
    for (Alternative& one : all) {
      if (std::ranges::find(result, one) != result.end()) continue;
      const auto alone = std::ranges::find_if(result, [&](const Alternative& other) {
        return one.size() == 1 && other.size() == 1 && other.contains(one.begin()->first);
      });
      if (alone == result.end()) {
        result.push_back(std::move(one));
        continue;
      }
      Node& tree = alone->begin()->second;
      tree = combined(std::move(tree), std::move(one.begin()->second), Gate::any);
    }
    return result;
  }

  Error too_many() const {
    return {
        Reason::invalid,
        "the policy combines its authorities in too many ways: a file may have " +
            counted(most_, "way") + " and " + counted(max_rows, "row"),
        "keep each authority's conditions together, as in 'hospital::(a or b) and uni::(c or d)'"};
  }

  std::size_t most_, leaves_copied_ = 0;
};

}  // namespace

std::vector<Alternative> alternatives_of(const Node& tree, std::size_t most) {
  Alternatives all = Expansion(most).of(tree);
  for (const Alternative& alternative : all) {
    for (const auto& [label, clause] : alternative) {
      if (nesting_of(clause) <= max_nesting && !has_too_many_idle_gates(clause)) continue;
      throw Error(Reason::invalid,
                  "the conditions of " + in_quotes(label) + " are nested too deeply",
                  "write the policy with fewer brackets inside each other");
    }
  }
  return all;
}

Node to_tree(const Alternative& alternative) {
  std::vector<Node> clauses;
  for (const auto& [label, tree] : alternative) clauses.push_back(with_authority(tree, label));
  return Node::all_of(std::move(clauses));
}

}  // namespace cpabe::policy
