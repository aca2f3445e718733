// The reasons as programs see them, in JSON and in the libraries.
#pragma once

#include <string>

#include "base/reason.hpp"

namespace cpabe {

// Its name in C, as in "no-data-key". A reason that has none there is named after its exit code:
// "failed", "invalid", "denied" or "damaged".
std::string public_name_of(Reason reason);

}  // namespace cpabe
