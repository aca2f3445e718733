// All that the core needs of a system, besides threads. None of it names a file of the user's.
#pragma once

#include <functional>
#include <string>

#include "io/stream.hpp"

namespace cpabe::os {

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

// Keeps a copy of a stream, so that it can be read again. It is for bytes that are no secret.
class Spool : public io::Source, public io::Sink {};
std::unique_ptr<Spool> new_spool();

// Converts text to UTF-8 and passes it to `take` in pieces. An invalid unit becomes a byte that
// UTF-8 never has, and the conversion goes on, so that a reader can say in which line the fault
// lies. Returns false if the system does not know the encoding.
bool convert_to_utf8(const std::string& encoding, std::size_t unit_size, ByteView bytes,
                     const std::function<void(ByteView)>& take);

// AES-128-CBC, which libsodium lacks. Only the old toolkit's files need it, so it is the system's.
// The result decrypts whole blocks in place, and each call goes on where the last ended.
using DecryptBlocks = std::function<void(MutableBytes blocks)>;
DecryptBlocks aes_cbc_decryptor(ByteView key, ByteView iv);

// Only on ARM, where the processor itself may not be asked.
bool has_neon();

// Whether the text is in use as a name, and so is no secret that was typed in the wrong place.
bool names_something(const std::string& text);

}  // namespace cpabe::os
