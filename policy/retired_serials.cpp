#include "policy/retired_serials.hpp"

#include <algorithm>

namespace cpabe::policy {

RetiredSerials::RetiredSerials(ByLastDay by_last_day) {
  std::erase_if(by_last_day, [](const auto& group) { return group.second.empty(); });
  std::vector<Range> ranges;
  for (const auto& [day, serials] : by_last_day) {
    ranges.insert(ranges.end(), serials.ranges().begin(), serials.ranges().end());
  }
  contents_ = std::make_shared<const Contents>(
      Contents{std::move(by_last_day), RangeSet::of(std::move(ranges))});
}

const RetiredSerials::Contents& RetiredSerials::contents() const {
  static const Contents none;
  return contents_ ? *contents_ : none;
}

RangeSet RetiredSerials::shut_out_by(std::optional<Day> date) const {
  if (!date) return {};
  RangeSet still_valid;
  for (auto group = by_last_day().lower_bound(*date); group != by_last_day().end(); ++group) {
    still_valid.insert(group->second);
  }
  return all().without(still_valid);
}

RetiredSerials RetiredSerials::only(const RangeSet& serials) const {
  ByLastDay kept;
  for (const auto& [day, group] : by_last_day()) kept[day] = group.common_with(serials);
  return RetiredSerials(std::move(kept));
}

// A row is a subtree with no listed serial in it. The largest subtrees that avoid what must be
// listed are the fewest that can hold the standing serials, and one that holds none needs no row.
RangeSet cheapest_to_list(const RangeSet& revoked, const RangeSet& retired) {
  if (retired.empty()) return revoked;
  RangeSet listed = revoked.without(retired);
  if (listed.empty()) return listed;
  const RangeSet others = listed.complement();
  RangeSet needless;
  for (const Range& range : others.ranges()) {
    for (const Subtree& subtree : cover(Kind::serial, range)) {
      if (revoked.contains(subtree.values)) needless.insert(subtree.values);
    }
  }
  listed.insert(needless);
  return listed;
}

}  // namespace cpabe::policy
