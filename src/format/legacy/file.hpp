// An encrypted file of Bethencourt's toolkit. Nothing authenticates it: a changed block of its
// payload garbles the contents unnoticed, unless it hits the length or the padding.
#pragma once

#include "format/legacy/aes_cbc.hpp"
#include "format/legacy/capsule.hpp"
#include "io/spool.hpp"

namespace cpabe::format::legacy {

// As a source, it gives the contents, once `unlock` has succeeded.
class File final : public io::Source {
 public:
  // The capsule comes after the payload, so a stream is first copied to an unnamed file, as it is.
  explicit File(io::Source& in);

  const Capsule& capsule() const { return capsule_; }
  std::uint64_t contents_size() const { return size_; }

  // Whether the length and the padding come out right under this key. It reads only the two ends.
  bool unlock(ByteView aes_key);

  std::size_t read_some(MutableBytes out) override;

 private:
  Capsule read_capsule();
  Bytes look(std::uint64_t offset, std::size_t size) const;
  // Of decrypted bytes from this offset in the payload.
  Choice has_right_framing(std::uint64_t offset, ByteView plain) const;

  std::optional<io::Spool> spool_;
  io::Source& in_;
  std::uint64_t size_ = 0, payload_size_ = 0, decrypted_ = 0;
  Capsule capsule_;
  std::optional<AesCbcDecryptor> aes_;
  SecretBytes buffer_;
  ByteView unread_;
};

}  // namespace cpabe::format::legacy
