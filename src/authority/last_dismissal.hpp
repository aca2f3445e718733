// What undoing a person's revocation means, when their keys were shut out at several times.
#pragma once

#include "authority/authority.hpp"

namespace cpabe::authority {

// Some of one person's serials, by the way in which each is to be looked at.
struct Dismissals {
  policy::RangeSet revoked, stopped, signers;
};

// Those of the serials that were shut out last, by one command. What was shut out earlier, such as
// a stolen key, had a reason of its own. The result is empty if that command has been undone.
policy::RangeSet last_dismissal_among(const Authority& authority, const Dismissals& serials);

}  // namespace cpabe::authority
