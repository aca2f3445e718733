// The function F of cpabe-format(5): BLAKE2b over a label and length-prefixed fields.
#pragma once

#include <sodium/crypto_generichash_blake2b.h>

#include <string_view>

#include "base/bytes.hpp"

namespace cpabe {

using Digest = std::array<std::uint8_t, 32>;

class Transcript {
 public:
  // Each use has a label of its own. `output_size` is 16 to 64 bytes.
  explicit Transcript(std::string_view label, std::size_t output_size = sizeof(Digest));
  ~Transcript();

  Transcript& bytes(ByteView field);
  Transcript& text(std::string_view field) { return bytes(bytes_of(field)); }
  Transcript& number(std::uint64_t field);

  // More of a last field, which needs no length.
  Transcript& continued(ByteView piece);

  void finish(MutableBytes output);
  Digest digest();
  Secret secret();

 private:
  crypto_generichash_blake2b_state state_;
};

}  // namespace cpabe
