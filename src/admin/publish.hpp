// Changes to the public key that shut nobody out and let nobody in.
#pragma once

#include "admin/master.hpp"
#include "core/policy_text.hpp"

namespace cpabe::ops {

struct PublishRequest {
  std::optional<policy::Day> valid_for;       // days from the new public key's date
  bool rebuild = false, trust_clock = false;  // as in authority::OpenOptions
  std::optional<policy::Day> lifetime = {};   // in days; 0 removes it, and none keeps it as it is
};

struct Published {
  Publication publication;
  std::size_t outliving = 0;  // keys that are in force, and last longer than the lifetime
};

Published publish(const Context& context, Master& master, const PublishRequest& request);

}  // namespace cpabe::ops
