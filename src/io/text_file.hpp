// Reading text files in the encodings that people save them in.
#pragma once

#include "base/error.hpp"
#include "io/stream.hpp"

namespace cpabe::io {

// Stops one byte past `limit`, so the caller can tell that there is too much.
SecretBytes read_up_to(Source& source, std::size_t limit);

// For large input that is no secret. Returns nothing if there is more than `limit`.
std::optional<std::string> read_all(Source& source, std::size_t limit);

// Converts UTF-8, UTF-16 or UTF-32 to UTF-8 without a byte order mark. Whatever is not valid in its
// encoding comes out as invalid UTF-8.
SecretBytes decode_text(ByteView bytes);

struct DecodedText {
  std::string text;
  std::optional<Error> warning;  // if the bytes were not Unicode, and no encoding was given
};

// Converts from `encoding`, which is a name that iconv knows. Without one it is as decode_text,
// except that text with no UTF-8 in it is read as Windows-1252. Throws if the result would be
// larger than `limit`.
DecodedText decode_document(std::string bytes, const std::optional<std::string>& encoding,
                            std::size_t limit);

}  // namespace cpabe::io
