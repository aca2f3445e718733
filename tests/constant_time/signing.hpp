#pragma once

#include "base/bytes.hpp"

namespace cpabe::testing {

// Issues a signing key, and signs with it. Throws if a result is wrong.
void exercise_signing(void (*require_tainted)(ByteView));
// Seals records under data keys, signed and not.
void exercise_records(void (*require_tainted)(ByteView));

}  // namespace cpabe::testing
