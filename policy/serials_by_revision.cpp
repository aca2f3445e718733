#include "policy/serials_by_revision.hpp"

namespace cpabe::policy {

RangeSet SerialsByRevision::later_than(std::uint64_t revision) const {
  RangeSet serials;
  for (auto group = groups_.upper_bound(revision); group != groups_.end(); ++group)
    serials.insert(group->second);
  return serials;
}

void SerialsByRevision::insert(const RangeSet& serials, std::uint64_t revision) {
  const RangeSet raised = serials.without(later_than(revision));
  if (raised.empty()) return;
  erase(raised);
  groups_[revision].insert(raised);
}

void SerialsByRevision::erase(const RangeSet& serials) {
  for (auto& group : groups_) group.second = group.second.without(serials);
  std::erase_if(groups_, [](const auto& group) { return group.second.empty(); });
}

}  // namespace cpabe::policy
