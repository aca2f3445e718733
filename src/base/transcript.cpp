#include "base/transcript.hpp"

#include <sodium/utils.h>

namespace cpabe {

Transcript::Transcript(std::string_view label, std::size_t output_size) {
  crypto_generichash_blake2b_init(&state_, nullptr, 0, output_size);
  text("cpabe/1/" + std::string(label));
}

Transcript::~Transcript() {
  wipe(&state_, sizeof state_);
  sodium_stackzero(1024);  // the compression function leaves its block in its own frame
}

Transcript& Transcript::bytes(ByteView field) {
  std::array<std::uint8_t, 8> length;
  store_big_endian(length, field.size());
  return continued(length).continued(field);
}

Transcript& Transcript::continued(ByteView piece) {
  if (!piece.empty()) crypto_generichash_blake2b_update(&state_, piece.data(), piece.size());
  return *this;
}

Transcript& Transcript::number(std::uint64_t field) {
  std::array<std::uint8_t, 8> encoded;
  store_big_endian(encoded, field);
  return bytes(encoded);
}

void Transcript::finish(MutableBytes output) {
  crypto_generichash_blake2b_final(&state_, output.data(), output.size());
}

Digest Transcript::digest() {
  Digest output;
  finish(output);
  return output;
}

Secret Transcript::secret() {
  Secret output;
  finish(output);
  return output;
}

}  // namespace cpabe
