// Why attributes do or do not satisfy a policy. This only informs people: access is decided by the
// mathematics.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "policy/tree.hpp"

namespace cpabe::policy {

class Holdings {
 public:
  // `lacks` are the key's negative parts.
  explicit Holdings(std::span<const Attribute> attributes, std::span<const Attribute> lacks = {});

  bool meets(const Leaf& leaf) const;
  bool satisfies(const Node& node) const;

  // The fewest conditions that would have to hold besides. Where a large policy repeats them, a
  // set that is sufficient but perhaps not the smallest.
  std::vector<Leaf> missing(const Node& tree) const;

  // "needs clearance >= 3; the key has 2", with every alternative that is as near, up to a limit.
  // It is ready to print. The tree must not be satisfied.
  std::string shortfall(const Node& tree) const;

 private:
  std::optional<Node> nearest(const Node& tree) const;
  bool has_value_for(const Leaf& leaf) const;
  std::string remark_on(const Leaf& leaf) const;
  std::string remark_on_negation(const Leaf& leaf) const;

  std::map<std::string, std::vector<Value>, std::less<>> values_;  // sorted
  std::set<Attribute> lacks_;
};

// The tree, a node to a line, with each marked met or unmet if there are holdings.
std::string draw(const Node& tree, const Holdings* holdings);

}  // namespace cpabe::policy
