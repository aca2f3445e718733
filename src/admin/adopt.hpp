// Signing the lines of a ledger that no signature covers.
#pragma once

#include "admin/master.hpp"

namespace cpabe::ops {

struct AdoptRequest {
  bool give_up_missing = false;  // otherwise a missing line is an error
  bool overwrite = false;        // a public key that is outdated, damaged or another authority's
  bool dry_run = false;
};

struct Adoption {
  std::size_t lines;
  bool gave_up_missing;
  Publication publication = {};
};

// `show` gets each unsigned line and its number, before any is signed.
Adoption adopt_ledger(const Context& context, Master& master, const AdoptRequest& request,
                      const std::function<void(std::size_t, std::string_view)>& show);

}  // namespace cpabe::ops
