// Decrypting streams and files, whole, in part or for salvage.
#pragma once

#include "core/decryption.hpp"
#include "core/keys/keyring.hpp"
#include "files/conversion.hpp"

namespace cpabe::ops {

void decrypt_files(const Context& context, Guard& guard, Keyring& keys,
                   const DecryptOptions& options, const FileRequest& request,
                   FileListener& listener);

}  // namespace cpabe::ops
