// AES-128-CBC, which libsodium lacks. Only the old toolkit's files need it, so the system's
// libcrypto is loaded at the first use, and no other command pays for it or depends on it.
#pragma once

#include <memory>

#include "base/bytes.hpp"

namespace cpabe::format::legacy {

class AesCbcDecryptor {
 public:
  static constexpr std::size_t block_size = 16;

  // Throws if libcrypto is missing.
  AesCbcDecryptor(ByteView key, ByteView iv);

  // In place, and of whole blocks. Each call goes on where the last ended.
  void decrypt(MutableBytes blocks);

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace cpabe::format::legacy
