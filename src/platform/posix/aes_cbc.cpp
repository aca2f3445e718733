// libcrypto is loaded at the first use, so that no other command pays for it or depends on it.
#include <dlfcn.h>

#include "base/contract.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/services.hpp"

namespace cpabe::os {
namespace {

void* libcrypto_function(const char* name) {
#ifdef __APPLE__
  // A bare name would be sought in the working directory too.
  constexpr std::array places = {"/opt/homebrew/lib/libcrypto.3.dylib",
                                 "/usr/local/lib/libcrypto.3.dylib",
                                 "/opt/local/lib/libcrypto.3.dylib"};
#else
  constexpr std::array places = {"libcrypto.so.3"};
#endif
  for (const char* const place : places) {
    void* const library = dlopen(place, RTLD_NOW | RTLD_LOCAL);
    if (void* const found = library != nullptr ? dlsym(library, name) : nullptr) return found;
  }
  throw Error(Reason::system,
              "needs AES from OpenSSL's libcrypto, which cannot be loaded: " + printable(dlerror()),
              "install OpenSSL 3's library; its package is libssl3, openssl-libs or openssl@3");
}

// OpenSSL 3's functions, with void for its opaque types.
class Libcrypto {
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(libcrypto_function(name));
  }

  using Init = int(void*, const void*, void*, const std::uint8_t* key, const std::uint8_t* iv);
  using Update = int(void*, std::uint8_t* out, int* made, const std::uint8_t* in, int size);

 public:
  static const Libcrypto& loaded() {
    static const Libcrypto once;
    return once;
  }

  void* (*const create)() = function<void*()>("EVP_CIPHER_CTX_new");
  void (*const destroy)(void*) = function<void(void*)>("EVP_CIPHER_CTX_free");
  const void* (*const cipher)() = function<const void*()>("EVP_aes_128_cbc");
  Init* const init = function<Init>("EVP_DecryptInit_ex");
  int (*const set_padding)(void*, int) = function<int(void*, int)>("EVP_CIPHER_CTX_set_padding");
  Update* const update = function<Update>("EVP_DecryptUpdate");
};

void require_of_libcrypto(bool succeeded) {
  if (succeeded) return;
  throw Error(Reason::system, "OpenSSL's libcrypto refuses to decrypt with AES-128-CBC",
              "check OpenSSL's configuration");
}

}  // namespace

DecryptBlocks aes_cbc_decryptor(ByteView key, ByteView iv) {
  CPABE_EXPECT(key.size() == 16 && iv.size() == 16);
  const Libcrypto& library = Libcrypto::loaded();
  const std::shared_ptr<void> context(library.create(), library.destroy);
  require_of_libcrypto(
      context &&
      library.init(context.get(), library.cipher(), nullptr, key.data(), iv.data()) == 1 &&
      library.set_padding(context.get(), 0) == 1);
  return [context, &library](MutableBytes blocks) {
    const auto size = static_cast<int>(blocks.size());
    int made = 0;
    require_of_libcrypto(library.update(context.get(), blocks.data(), &made, blocks.data(), size) ==
                             1 &&
                         made == size);
  };
}

}  // namespace cpabe::os
