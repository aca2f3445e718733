// Tries many keys on one policy. This only informs people: the mathematics decides access.
#pragma once

#include <map>
#include <span>
#include <tuple>

#include "policy/tree.hpp"

namespace cpabe::policy {

// A key costs time for the conditions that it meets, and none for the rest of the policy.
class Matcher {
 public:
  // The tree must outlive it.
  explicit Matcher(const Node& tree);

  // `lacks` are the key's negative parts.
  bool is_satisfied_by(std::span<const Attribute> attributes,
                       std::span<const Attribute> lacks = {});

 private:
  struct Counter {
    std::size_t parent, threshold;
    std::size_t met = 0, trial = 0;  // `met` counts only in that trial
  };

  struct Condition {
    Range range;
    std::size_t counter;
    std::uint64_t highest = 0;  // in this range or one before it
  };

  void add(const Node& node, std::size_t parent);
  // These two return whether that satisfies the whole tree.
  bool meet(std::size_t counter);
  bool meet(const Attribute& attribute, bool negated);

  std::vector<Counter> counters_;  // one for each node; the first is the root's
  // Each list is in the order of the ranges' low ends.
  std::map<std::tuple<bool, Kind, std::string_view, std::string_view>, std::vector<Condition>>
      conditions_;
  std::size_t trial_ = 0;
};

}  // namespace cpabe::policy
