// What keeps a ledger from being verified as a whole, in words.
#pragma once

#include "authority/ledger.hpp"

namespace cpabe::authority {

// Throws unless every line is signed and none is missing. The error names the first faulty line.
void require_verified(const Ledger& ledger);

}  // namespace cpabe::authority
