// Standard base64 with padding, in constant time unless the name says otherwise.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace cpabe {

void append_base64(SecretBytes& text, ByteView bytes);
std::string to_base64(ByteView bytes);

// Nothing unless the text is canonical.
std::optional<SecretBytes> from_base64(std::string_view text);

// The same by tables, which is several times as fast, for ciphertexts and public values.
void append_base64_vartime(std::string& text, ByteView bytes);
std::string to_base64_vartime(ByteView bytes);
std::optional<Bytes> from_base64_vartime(std::string_view text);

}  // namespace cpabe
