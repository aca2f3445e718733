// Giving everyone in good standing a new key with a later last day.
#pragma once

#include "admin/revoke.hpp"
#include "authority/renewal/plan.hpp"

namespace cpabe::ops {

struct RenewRequest {
  std::string directory;  // for the keys
  Strings names = {};     // with `serials`, whose keys; everybody's if there are none
  policy::RangeSet serials = {};
  authority::UnsealedForm form = authority::UnsealedForm::undecided;
  std::string passphrase_list = {};  // for the form with a passphrase
  bool replace = false;              // files that are not earlier renewals of the same keys
  bool dry_run = false;
};

class RenewalListener {
 public:
  // Once everything is checked, and before the first key. A dry run ends here.
  virtual void planned(const authority::RenewalPlan& plan) = 0;
  // In order, once the key is durable.
  virtual void issued(const authority::RenewalPlan& plan,
                      const authority::RenewalPlan::Order& order) = 0;

 protected:
  ~RenewalListener() = default;
};

Publication renew_keys(const Context& context, Guard& guard, Master& master,
                       const RenewRequest& request, RenewalListener& listener);

}  // namespace cpabe::ops
