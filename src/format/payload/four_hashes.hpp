// BLAKE2b of four blocks at once, one in each lane of a vector. One hash is a single chain of
// dependent steps, so this is several times as fast as four of them in turn.
#pragma once

#include "base/bytes.hpp"

namespace cpabe::format {

// `blocks` is four of one size, which is a multiple of 128 and not zero. It writes their four
// hashes of 32 bytes, or returns false on a processor that has no such lanes.
bool hash_four_blocks(ByteView blocks, std::uint8_t* hashes);

}  // namespace cpabe::format
