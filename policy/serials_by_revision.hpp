// Serials, each with the latest revision of a public key that said one thing of it.
#pragma once

#include <map>

#include "policy/ranges.hpp"

namespace cpabe::policy {

class SerialsByRevision {
 public:
  // No set is empty, and no two overlap.
  const std::map<std::uint64_t, RangeSet>& groups() const { return groups_; }
  RangeSet later_than(std::uint64_t revision) const;

  // A serial that has a later revision keeps it.
  void insert(const RangeSet& serials, std::uint64_t revision);
  void erase(const RangeSet& serials);

  friend bool operator==(const SerialsByRevision&, const SerialsByRevision&) = default;

 private:
  std::map<std::uint64_t, RangeSet> groups_;
};

}  // namespace cpabe::policy
