// What it takes to bring an authority in line with a roster.
#pragma once

#include "authority/authority.hpp"
#include "authority/roster/roster.hpp"

namespace cpabe::authority {

struct RosterPlan {
  struct Order {
    format::Holder holder;
    std::string path;
    bool is_change = false;
    // The person's earlier key has the name, and moves here first.
    std::optional<std::string> earlier_key_path = {};
  };

  std::vector<Order> orders;
  std::size_t unchanged = 0;
  policy::RangeSet found_delivered;  // written by a run that died before it could say so

  // Keys that are neither revoked nor expired, although the roster no longer vouches for them.
  std::vector<format::Holder> superseded, absent;
  std::size_t standing = 0;  // all that are neither revoked nor expired

  policy::RangeSet outdated_serials() const;
};

// Takes serials, but writes nothing.
RosterPlan plan_roster(const Context& context, Authority& authority, const Roster& roster,
                       const std::string& directory);

}  // namespace cpabe::authority
