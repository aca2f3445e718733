// Revoking keys, stopping their renewal, and undoing those.
#pragma once

#include "admin/master.hpp"
#include "core/policy_text.hpp"

namespace cpabe::ops {

struct RevokeRequest {
  Strings names;  // each stands for all its keys; in an undo, for those that were shut out last
  policy::RangeSet serials;
  bool allow_unissued = false;  // serials that the ledger does not know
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
  policy::RangeSet same_person = {};  // not asked for, but with the id of a person who is
  policy::RangeSet left_out = {};     // an undo's names have them, but they were shut out earlier
  policy::RangeSet stops = {};        // stopped by this, or after an undo renewable again
  policy::Day last_day = 0;           // of the keys that are stopped
  policy::RangeSet waiting = {};      // superseded, but the new key has not been written
  policy::RangeSet signers = {};      // the signing keys that this revokes, or restores
};

// "did you mean ...?", or nothing.
std::string likely_name(const authority::Ledger& ledger, const std::string& name);
// The serials of every key that the name has had, but for signing keys. Throws if it has had none
// of either kind.
policy::RangeSet serials_named(const authority::Authority& authority, const std::string& name);

RevokeResult revoke_keys(const Context& context, Master& master, const RevokeRequest& request);

// These, and under the scheme joint all others that have the id of one of their holders.
policy::RangeSet with_same_person(
    const authority::Ledger& ledger, policy::RangeSet serials,
    authority::Ledger::Entries entries = authority::Ledger::Entries::all);

}  // namespace cpabe::ops
