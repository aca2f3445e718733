// How the access to a file changes when it is replaced. Everything that replaces one asks here.
#pragma once

#include "format/stanza/stanza.hpp"

namespace cpabe::format {

struct AccessChange {
  // An authority's stanzas together, or all the joint ones, before and after.
  struct Policies {
    policy::Node before, after;
  };

  // The same authorities, policies and revocations, with expiry on or off as it was. A retired
  // serial counts as revoked in a file that lists it or is dated after its last day, and in no
  // other.
  bool same_but_for_dates = false;
  bool same = false;

  std::vector<Policies> maybe_wider;   // not shown to be no wider
  std::vector<Digest> added, dropped;  // authorities
  policy::RangeSet unrevoked;          // serials, of any authority that stays
  bool expiry_undone = false;          // a date is earlier, or gone
  bool expiry_dropped = false;         // it is gone

  // The other way: the new file shuts out serials that the old one did not, or has gained a date.
  bool restores = false;  // lets a key back in whose revocation the authority has undone
  bool revokes_more = false, expiry_added = false;

  bool readmits() const { return !unrevoked.empty() || expiry_undone; }
};

// It goes by policies, sets of serials and dates. No revision alone allows a change, since copies
// of an authority can share one. Whom any of an authority's old stanzas shut out, all its new ones
// must, unless a later public key names them as restored.
AccessChange compare_access(std::span<const Stanza> before, std::span<const Stanza> after);

}  // namespace cpabe::format
