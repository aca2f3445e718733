// What it takes to bring an authority in line with a roster.
#pragma once

#include "authority/authority.hpp"
#include "authority/owners.hpp"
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

  std::vector<Error> doubts;  // about rows, whose people are left as they are
  // Those who get no key, which is no failure.
  std::vector<const roster::Person*> without_attribute, past_last_day, with_barred_request;

  // Keys that are neither revoked nor expired for good, although the person's row has changed or is
  // gone. These are to end.
  std::vector<format::Holder> superseded, absent;
  std::vector<format::Holder> outdated_signers;  // the signing keys of those people
  std::vector<format::Holder> unlisted;          // keys of both kinds that have no row, and stay
  policy::RangeSet stoppable;  // those of the outdated that will soon expire by themselves
  std::size_t standing = 0;  // all keys of both kinds that are neither revoked nor expired for good

  authority::event::Issue entry_of(const Order& order) const;
  format::Holder holder_of(const Order& order) const { return entry_of(order).holder; }
  std::string path_of(const roster::Person& person) const;
  // Where the earlier key moves to, if there is one.
  std::optional<std::string> earlier_key_path(const Order& order) const;
  policy::RangeSet outdated_serials() const;
  policy::RangeSet outdated_signer_serials() const;
};

struct PlanOptions {
  std::string directory;
  // Without it, a key ends only if it grants more than its owner's row does.
  bool sync = false;
  bool at_expiry = false;      // a key that is stopped is not outdated
  bool needs_request = false;  // no plain key may be written
  bool with_passphrases = false;
  authority::Assurances assurances = {};
};

// Takes serials, but writes nothing.
RosterPlan plan_roster(const Context& context, authority::Authority& authority,
                       const std::shared_ptr<const roster::Roster>& roster,
                       const PlanOptions& options);

}  // namespace cpabe::ops
