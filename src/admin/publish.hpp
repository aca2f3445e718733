// Changes to the public key that shut nobody out and let nobody in.
#pragma once

#include "admin/master.hpp"
#include "core/policy_text.hpp"

namespace cpabe::ops {

struct PublishRequest {
  // In days from today; none keeps the last day as it is.
  std::optional<policy::Day> valid_for = {};
  bool valid_for_ever = false;
  std::optional<policy::Day> lifetime = {};  // in days; 0 removes it, and none keeps it as it is
  bool overwrite = false;  // a public key that is outdated, damaged or another authority's
  bool without_ledger = false, trust_clock = false;  // as in authority::OpenOptions
};

struct Published {
  Publication publication;
  std::size_t outliving = 0;  // keys that are in force, and last longer than the lifetime
};

Published publish(const Context& context, Master& master, const PublishRequest& request);

}  // namespace cpabe::ops
