// Bringing an authority in line with a roster.
#pragma once

#include "admin/revoke.hpp"
#include "admin/roster_plan.hpp"

namespace cpabe::ops {

struct RosterRequest {
  std::string roster, directory;  // paths: of the roster, and for the keys
  roster::RosterFormat format;
  // Ends every key whose row has changed or is gone, and not only those that grant more than
  // theirs.
  bool sync = false;
  bool replace = false;                             // files that are in the way
  std::optional<std::string> passphrase_list = {};  // each key then has a passphrase
  authority::OpenOptions opening = {};
  Strings attributes = {};  // for everybody
  bool at_expiry = false;   // `sync` stops a key that will soon expire, and does not revoke it
  bool allow_mass_revocation = false;
  authority::Assurances assurances = {};
};

class RosterListener {
 public:
  // Once the roster is read, and before the authority is locked.
  virtual void read(const roster::Roster& roster) = 0;
  // Once everything is checked, and before the first key. A dry run ends here.
  virtual void planned(const RosterPlan& plan) = 0;
  // In order, once the key is durable.
  virtual void issued(const RosterPlan& plan, const RosterPlan::Order& order) = 0;

 protected:
  ~RosterListener() = default;
};

struct RosterResult {
  RosterPlan plan;
  std::optional<Revocation> revocation;
  Publication publication;
};

// Throws a roster::Refusal for doubts about the file or its columns.
RosterResult issue_roster(const Context& context, Guard& guard, Master& master,
                          const RosterRequest& request, RosterListener& listener);

}  // namespace cpabe::ops
