// An encrypted file of Bethencourt's toolkit. Nothing authenticates it: a changed block of its
// payload garbles the contents unnoticed, unless it hits the length or the padding.
#pragma once

#include "format/legacy/capsule.hpp"
#include "platform/services.hpp"

namespace cpabe::format::legacy {

// All of a file but its payload.
struct Outline {
  std::uint64_t contents_size, payload_size;
  Capsule capsule;

  static Outline read(io::Source& in);  // to its end
};

// As a source, it gives the contents, once `unlock` has succeeded.
class File final : public io::Source {
 public:
  // The capsule comes after the payload, so a stream is first copied to an unnamed file, as it is.
  explicit File(io::Source& in);

  const Capsule& capsule() const { return outline_.capsule; }
  std::uint64_t contents_size() const { return outline_.contents_size; }

  // Whether the length and the padding come out right under this key. It reads only the two ends.
  bool unlock(ByteView aes_key);

  std::size_t read_some(MutableBytes out) override;

 private:
  Outline look_through(io::Source& in);
  Bytes look(std::uint64_t offset, std::size_t size) const;
  // Of decrypted bytes from this offset in the payload.
  Choice has_right_framing(std::uint64_t offset, ByteView plain) const;

  std::unique_ptr<os::Spool> spool_;
  Outline outline_;
  io::Source& in_;
  std::uint64_t decrypted_ = 0;
  os::DecryptBlocks aes_;
  SecretBytes buffer_;
  ByteView unread_;
};

}  // namespace cpabe::format::legacy
