// For salvage: undoes one flipped bit in a header, by trying each until the checksum holds.
//
// That takes no key, so anyone could have done it, and whoever then opens the header checks it like
// any other.
#pragma once

#include "io/stream.hpp"

namespace cpabe::format {

// It only looks ahead.
bool starts_with_sound_header(io::Lookahead& file);

// Returns whether it has changed what will be read. In armor, one flipped bit changes a digit, and
// so up to six bits of the header.
bool mend_header(io::Lookahead& file, bool from_armor);

}  // namespace cpabe::format
