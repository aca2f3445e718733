#include "policy/ranges.hpp"

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace cpabe::policy {
namespace {

constexpr std::uint64_t largest_number = std::numeric_limits<std::uint64_t>::max();
constexpr unsigned date_levels = 17, length_levels = 7;

bool is_dated(Kind kind) { return kind == Kind::date || kind == Kind::expiry; }

std::uint64_t low_bits(unsigned count) {
  return count >= 64 ? largest_number : (std::uint64_t{1} << count) - 1;
}

unsigned bit_length(std::uint64_t value) { return static_cast<unsigned>(std::bit_width(value)); }

unsigned leaf_depth(Kind kind, std::uint64_t value) {
  return is_dated(kind) ? date_levels : length_levels + bit_length(value >> 1);
}

// Leaves that no value can have are left out of the node's range.
Subtree ancestor(Kind kind, std::uint64_t value, unsigned depth) {
  if (is_dated(kind) || depth >= length_levels) {
    const std::uint64_t free = low_bits(leaf_depth(kind, value) - depth);
    return {depth, {value & ~free, std::min(value | free, largest_value(kind))}};
  }
  const auto free = static_cast<unsigned>(low_bits(length_levels - depth));
  const unsigned shortest = bit_length(value) & ~free, longest = bit_length(value) | free;
  return {depth, {shortest == 0 ? 0 : low_bits(shortest - 1) + 1, low_bits(longest)}};
}

auto first_reaching(const std::vector<Range>& ranges, std::uint64_t value) {
  return std::partition_point(ranges.begin(), ranges.end(),
                              [&](const Range& range) { return range.high < value; });
}

}  // namespace

std::uint64_t largest_value(Kind kind) { return is_dated(kind) ? last_day : largest_number; }

std::vector<Subtree> path_to(Kind kind, std::uint64_t value) {
  std::vector<Subtree> path;
  for (unsigned depth = 0; depth <= leaf_depth(kind, value); ++depth) {
    path.push_back(ancestor(kind, value, depth));
  }
  return path;
}

std::vector<Subtree> cover(Kind kind, Range range) {
  std::vector<Subtree> nodes;
  for (std::uint64_t next = range.low;; next = nodes.back().values.high + 1) {
    Subtree node = ancestor(kind, next, leaf_depth(kind, next));
    while (node.depth > 0) {
      const Subtree parent = ancestor(kind, next, node.depth - 1);
      if (parent.values.low < next || parent.values.high > range.high) break;
      node = parent;
    }
    nodes.push_back(node);
    if (node.values.high == range.high) return nodes;
  }
}

RangeSet RangeSet::of(std::vector<Range> ranges) {
  std::sort(ranges.begin(), ranges.end());
  RangeSet set;
  for (const Range& range : ranges) set.insert(range);
  return set;
}

std::uint64_t RangeSet::count() const {
  std::uint64_t total = 0;
  for (const Range& range : ranges_) total += range.high - range.low + 1;
  return total;
}

bool RangeSet::contains(Range range) const {
  const auto found = first_reaching(ranges_, range.low);
  return found != ranges_.end() && found->low <= range.low && range.high <= found->high;
}

void RangeSet::insert(Range range) {
  const auto apart = [](const Range& a, const Range& b) {
    return a.high < b.low && b.low - a.high > 1;
  };
  const auto first = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](const Range& other) { return apart(other, range); });
  auto last = first;
  for (; last != ranges_.end() && !apart(range, *last); ++last) {
    range = {std::min(range.low, last->low), std::max(range.high, last->high)};
  }
  ranges_.insert(ranges_.erase(first, last), range);
}

void RangeSet::insert(const RangeSet& other) {
  for (const Range& range : other.ranges_) insert(range);
}

RangeSet RangeSet::complement() const {
  RangeSet others;
  std::uint64_t next = 0;
  for (const Range& range : ranges_) {
    if (range.low > next) others.ranges_.push_back({next, range.low - 1});
    if (range.high == largest_number) return others;
    next = range.high + 1;
  }
  others.ranges_.push_back({next, largest_number});
  return others;
}

RangeSet RangeSet::without(const RangeSet& other) const {
  return common_with(common_with(other).complement());
}

RangeSet RangeSet::common_with(const RangeSet& other) const {
  RangeSet common;
  for (const Range& range : ranges_) {
    for (auto theirs = first_reaching(other.ranges_, range.low);
         theirs != other.ranges_.end() && theirs->low <= range.high; ++theirs) {
      common.ranges_.push_back(
          {std::max(range.low, theirs->low), std::min(range.high, theirs->high)});
    }
  }
  return common;
}

std::string to_string(const RangeSet& set) {
  constexpr std::size_t most_shown = 12;
  std::vector<std::string> items;
  for (const auto& [low, high] : set.ranges()) {
    if (items.size() == most_shown) {
      items.push_back("... (" + with_commas(set.count()) + " in all)");
      break;
    }
    items.push_back(std::to_string(low) + (low == high ? "" : ".." + std::to_string(high)));
  }
  return joined(items, ", ");
}

}  // namespace cpabe::policy
