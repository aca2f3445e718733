// The handles that encrypt and decrypt.
#pragma once

#include "api/options.hpp"
#include "core/records/decryptor.hpp"
#include "core/records/encryptor.hpp"

struct cpabe_encryptor {
  cpabe::api::CommonOptions options;
  bool calls_back;  // for its data keys
  cpabe::ops::Encryptor operation;

  cpabe::ops::ConvertSome encrypt_some() {
    return std::bind_front(&cpabe::ops::Encryptor::encrypt_some, &operation);
  }
};

struct cpabe_decryptor {
  cpabe::api::CommonOptions options;
  bool calls_back;
  cpabe::ops::Decryptor operation;

  cpabe::ops::ConvertSome decrypt_some() {
    return std::bind_front(&cpabe::ops::Decryptor::decrypt_some, &operation);
  }
};
