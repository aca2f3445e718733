#include "base/bytes.hpp"

#include <sodium.h>

#include "base/choice.hpp"

namespace cpabe {

void wipe(void* data, std::size_t size) { sodium_memzero(data, size); }

[[gnu::noinline]] StackWiper::~StackWiper() {
  // Twice the engine's deepest stack, which is the table of a power in GT.
  std::array<std::uint8_t, std::size_t{64} * 1024> frames;
  wipe(frames.data(), frames.size());
}

void fill_random(MutableBytes out) { randombytes_buf(out.data(), out.size()); }

Secret random_secret() {
  Secret secret;
  fill_random(secret);
  mark_secret(secret);
  return secret;
}

}  // namespace cpabe
