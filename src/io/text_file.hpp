// Text files as people save them.
#pragma once

#include "io/stream.hpp"

namespace cpabe::io {

// Stops one byte past `limit`, so the caller can tell that there is too much.
SecretBytes read_up_to(Source& source, std::size_t limit);

// UTF-8 without a BOM, from UTF-8 with or without one, or from UTF-16 or UTF-32 in either byte
// order. Whatever is not valid in its encoding comes out as invalid UTF-8.
SecretBytes decode_text(ByteView bytes);

// The same, but text that is plainly not UTF-8 is read as Windows-1252.
SecretBytes decode_text_or_windows_1252(ByteView bytes);

}  // namespace cpabe::io
