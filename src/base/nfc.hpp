// Unicode's normal form C, in memory that is wiped. The time of each function depends on the text.
#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace cpabe {

// Nothing unless the text is UTF-8.
std::optional<SecretBytes> to_nfc(ByteView text);

// Unicode 15.0 is that of utf8proc 2.8, and takes a character that it does not know as it stands.
// Whether a later version has given this one a combining class or a part in a composition.
bool normalises_otherwise_than_in_unicode_15(char32_t c);

// What that version makes of UTF-8 text, whichever later one the library has.
SecretBytes to_nfc_of_unicode_15(ByteView text);

// Whether UTF-8 text has the same normal form in every version from 15.0 on.
bool has_lasting_nfc(ByteView text);

}  // namespace cpabe
