#include "format/legacy/aes_cbc.hpp"

#include "base/contract.hpp"
#include "base/error.hpp"
#include "platform/services.hpp"

namespace cpabe::format::legacy {
namespace {

// OpenSSL 3's functions, with void for its opaque types.
class Libcrypto {
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(os::libcrypto_function(name));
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

AesCbcDecryptor::AesCbcDecryptor(ByteView key, ByteView iv)
    : context_(Libcrypto::loaded().create(), Libcrypto::loaded().destroy) {
  CPABE_EXPECT(key.size() == block_size && iv.size() == block_size);
  const Libcrypto& library = Libcrypto::loaded();
  require_of_libcrypto(
      context_ &&
      library.init(context_.get(), library.cipher(), nullptr, key.data(), iv.data()) == 1 &&
      library.set_padding(context_.get(), 0) == 1);
}

void AesCbcDecryptor::decrypt(MutableBytes blocks) {
  const auto size = static_cast<int>(blocks.size());
  int made = 0;
  require_of_libcrypto(
      Libcrypto::loaded().update(context_.get(), blocks.data(), &made, blocks.data(), size) == 1 &&
      made == size);
}

}  // namespace cpabe::format::legacy
