#include "base/bytes.hpp"

#include <sodium.h>

#include "base/choice.hpp"

namespace cpabe {

void wipe(void* data, std::size_t size) { sodium_memzero(data, size); }

[[gnu::noinline]] StackWiper::~StackWiper() { wipe(__builtin_alloca(depth), depth); }

void fill_random(MutableBytes out) { randombytes_buf(out.data(), out.size()); }

Secret random_secret() {
  Secret secret;
  fill_random(secret);
  mark_secret(secret);
  return secret;
}

}  // namespace cpabe
