// Revoked serials that need no rows any more, because a file's date shuts out all of their keys.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "policy/ranges.hpp"

namespace cpabe::policy {

// It never changes, and is cheap to copy.
class RetiredSerials {
 public:
  // By the latest last day that any key of the serial has had.
  using ByLastDay = std::map<Day, RangeSet>;

  RetiredSerials() = default;
  explicit RetiredSerials(ByLastDay by_last_day);

  bool empty() const { return all().empty(); }
  const RangeSet& all() const { return contents().all; }
  const ByLastDay& by_last_day() const { return contents().by_last_day; }

  // Those that cannot open a file of this date.
  RangeSet shut_out_by(std::optional<Day> date) const;
  RetiredSerials only(const RangeSet& serials) const;

  friend bool operator==(const RetiredSerials& a, const RetiredSerials& b) {
    return a.by_last_day() == b.by_last_day();
  }

 private:
  struct Contents {
    ByLastDay by_last_day;
    RangeSet all;
  };

  const Contents& contents() const;

  std::shared_ptr<const Contents> contents_;
};

// The set that takes the fewest rows, of those that lie within `revoked` and have all of it that is
// not `retired`.
RangeSet cheapest_to_list(const RangeSet& revoked, const RangeSet& retired);

}  // namespace cpabe::policy
