// Numbers and dates as the leaves of a binary tree. A key holds the nodes on its value's path, and
// a comparison accepts any of the nodes that cover its range.
//
// Dates have a plain tree of 17 levels. Numbers branch first on their bit length, in 7 levels, and
// then on the bits below the leading one, so that small numbers have short paths.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "policy/value.hpp"

namespace cpabe::policy {

struct Range {
  std::uint64_t low, high;  // both included

  bool contains(std::uint64_t value) const { return low <= value && value <= high; }
  friend auto operator<=>(const Range&, const Range&) = default;
};

// A node, with the values that lie under it.
struct Subtree {
  unsigned depth;
  Range values;

  friend bool operator==(const Subtree&, const Subtree&) = default;
};

std::uint64_t largest_value(Kind kind);

std::vector<Subtree> path_to(Kind kind, std::uint64_t value);  // from the root down
std::vector<Subtree> cover(Kind kind, Range range);            // the largest nodes, ascending

// A set of numbers, as ascending ranges that neither overlap nor touch.
class RangeSet {
 public:
  static RangeSet of(std::vector<Range> ranges);  // in any order

  const std::vector<Range>& ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  std::uint64_t count() const;  // of a set that lacks at least one number
  bool contains(std::uint64_t value) const { return contains(Range{value, value}); }
  bool contains(Range range) const;  // all of it

  void insert(std::uint64_t value) { insert(Range{value, value}); }
  void insert(Range range);
  void insert(const RangeSet& other);
  RangeSet complement() const;
  RangeSet without(const RangeSet& other) const;
  RangeSet common_with(const RangeSet& other) const;

  friend bool operator==(const RangeSet&, const RangeSet&) = default;

 private:
  std::vector<Range> ranges_;
};

std::string to_string(const RangeSet& set);  // "3, 7..9"; a long one is cut short

}  // namespace cpabe::policy
