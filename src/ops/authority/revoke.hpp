// Revoking keys, and undoing that.
#pragma once

#include "ops/authority/master.hpp"
#include "ops/policy_text.hpp"

namespace cpabe::ops {

struct RevokeRequest {
  Strings names;  // each stands for all the keys that it has had
  policy::RangeSet serials;
  bool undo = false, dry_run = false;
};

struct Revocation {
  policy::RangeSet asked;
  policy::RangeSet changed;  // those of them that were not so already
  policy::RangeSet joined;   // expired serials that were revoked too, because that saves rows
  // What the whole revoked set then adds to each new file.
  std::uint64_t serials = 0;
  std::size_t rows = 0, bytes = 0;

  // What publishing the draft would do.
  static Revocation of(const authority::Authority& authority, const policy::RangeSet& asked,
                       const authority::Draft& draft);
};

struct RevokeResult {
  Revocation revocation;
  Publication publication;
};

RevokeResult revoke_keys(const Context& context, Master& master, const RevokeRequest& request);

}  // namespace cpabe::ops
