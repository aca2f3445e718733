// What it takes to bring an authority in line with a roster.
#pragma once

#include "authority/authority.hpp"
#include "roster/roster.hpp"

namespace cpabe::ops {

struct RosterPlan {
  // A key to issue.
  struct Order {
    const roster::Person* person;
    std::uint64_t serial;
    bool is_change = false;
    // Of the person's earlier key, if that is in the way and must be renamed first.
    std::optional<std::uint64_t> earlier_serial = {};
    std::optional<format::Request> request = {};
    std::vector<policy::Attribute> lacks = {};
    std::optional<std::uint64_t> supersedes = {};  // the same key, but for negative parts
  };

  std::shared_ptr<const roster::Roster> roster;
  std::string directory;
  policy::Day latest_last_day = policy::last_day;
  std::vector<Order> orders;
  std::size_t unchanged = 0;
  policy::RangeSet found_delivered;  // written by a run that died before recording that

  // Keys that are neither revoked nor expired for good, although the person's row has changed or is
  // gone.
  std::vector<format::Holder> superseded, absent;
  std::size_t standing = 0;    // all that are neither revoked nor expired for good
  policy::RangeSet stoppable;  // those of the outdated that will soon expire by themselves
  // The valid signing keys of those people, and of names that the roster lacks.
  std::vector<format::Holder> outdated_signers;
  std::size_t standing_signers = 0;

  authority::event::Issue entry_of(const Order& order) const;
  format::Holder holder_of(const Order& order) const { return entry_of(order).holder; }
  std::string path_of(const roster::Person& person) const;
  // Where the earlier key moves to, if there is one.
  std::optional<std::string> earlier_key_path(const Order& order) const;
  policy::RangeSet outdated_serials() const;
  policy::RangeSet outdated_signer_serials() const;
};

// What is to become of outdated keys. With `at_expiry`, one that is stopped is not outdated.
enum class Outdating { none, at_once, at_expiry };

// Takes serials, but writes nothing. Throws if a new key would contradict one that stays.
RosterPlan plan_roster(const Context& context, authority::Authority& authority,
                       const std::shared_ptr<const roster::Roster>& roster,
                       const std::string& directory, Outdating outdating = Outdating::none);

}  // namespace cpabe::ops
