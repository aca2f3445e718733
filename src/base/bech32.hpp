// Bech32 (BIP 173) with no limit on length, as age uses it. The data may be secret, so nothing
// branches on it; the prefix is public.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace cpabe {

// In the case of the prefix, which is all lower or all upper.
SecretBytes to_bech32(std::string_view prefix, ByteView data);

// Nothing unless the text has this prefix, in either case, and its checksum holds.
std::optional<SecretBytes> from_bech32(std::string_view prefix, std::string_view text);

}  // namespace cpabe
