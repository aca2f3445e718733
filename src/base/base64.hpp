// Standard base64 with padding, in constant time.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace cpabe {

void append_base64(SecretBytes& text, ByteView bytes);
std::string to_base64(ByteView bytes);

// Nothing unless the text is canonical.
std::optional<SecretBytes> from_base64(std::string_view text);

}  // namespace cpabe
