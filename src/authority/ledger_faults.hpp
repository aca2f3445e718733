// What keeps a ledger from being verified as a whole, in words.
#pragma once

#include "authority/ledger.hpp"

namespace cpabe::authority {

// "lacks lines that ...", about the ledger, if it does.
std::optional<Error> complaint_of_missing_lines(const Ledger& ledger);
// Throws if lines were taken out that may have named the holder of a revoked or stopped serial.
void require_dismissed_known(const Ledger& ledger, const policy::RangeSet& revoked);

// Whether the only unsigned lines are those that it began with, before ledgers were signed.
bool has_only_old_unsigned_lines(const Ledger& ledger);

// Throws unless every line is signed and none is missing. The error names the first faulty line.
void require_verified(const Ledger& ledger);

}  // namespace cpabe::authority
