// Reading text files. Text is UTF-8, unless a byte order mark or the caller names its encoding.
#pragma once

#include "base/error.hpp"
#include "io/stream.hpp"

namespace cpabe::io {

// Stops one byte past `limit`, so the caller can tell that there is too much.
SecretBytes read_up_to(Source& source, std::size_t limit);

// For large input that is no secret. Returns nothing if there is more than `limit`.
std::optional<std::string> read_all(Source& source, std::size_t limit);

// Gives UTF-8 without a byte order mark. A mark outranks `encoding`, which is a name that iconv
// knows. Throws, with the line's number and none of its text, for what is not valid in the
// encoding, and if the result would be larger than `limit`.
std::string decode_document(std::string bytes, const std::optional<std::string>& encoding,
                            std::size_t limit);
SecretBytes decode_document(SecretBytes bytes, const std::optional<std::string>& encoding,
                            std::size_t limit);

// The same for a piece of a file, or one whose own parser reports damage: what is not valid comes
// out as invalid UTF-8.
SecretBytes decode_text(ByteView bytes);

}  // namespace cpabe::io
