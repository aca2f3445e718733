// Revoking keys, stopping their renewal, and undoing those.
#pragma once

#include "admin/master.hpp"
#include "core/policy_text.hpp"

namespace cpabe::ops {

struct RevokeRequest {
  Strings names;  // each stands for all the keys that it has had
  policy::RangeSet serials;
  bool undo = false, dry_run = false;
  bool at_expiry = false;   // stops their renewal, and revokes nothing
  bool superseded = false;  // in place of names and serials: all whose new keys have been written
  bool signing = false;     // only signing keys, and any serial is taken for one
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
  policy::RangeSet relatives = {};  // not asked for, but of the same key before or after a renewal
  policy::RangeSet stops = {};      // stopped by this, or after an undo renewable again
  policy::Day last_day = 0;         // of the keys that are stopped
  policy::RangeSet waiting = {};    // superseded, but the new key has not been written
  policy::RangeSet signers = {};    // the signing keys that this revokes, or restores
};

// The serials of every key that the name has had, but for signing keys. Throws if it has had none
// of either kind.
policy::RangeSet serials_named(const authority::Authority& authority, const std::string& name);

RevokeResult revoke_keys(const Context& context, Master& master, const RevokeRequest& request);

// Under the scheme joint: warns if the holders of these, which are all the keys of a name, have
// others.
void warn_of_same_person(const Context& context, const authority::Authority& authority,
                         const policy::RangeSet& serials);

}  // namespace cpabe::ops
