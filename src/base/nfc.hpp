// Unicode's normal form C, in memory that is wiped.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace cpabe {

// Nothing unless the text is UTF-8. The time depends on the text.
std::optional<SecretBytes> to_nfc(ByteView text);

}  // namespace cpabe
