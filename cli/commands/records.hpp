// The option --records of encrypt and decrypt.
#pragma once

#include "cli/options/signer_options.hpp"
#include "files/decrypt.hpp"
#include "files/encrypt.hpp"

namespace cpabe::cli {

// These return the exit code of the first record that fails.
int encrypt_records(const Context& context, ops::Guard& guard, const RecipientOptions& recipients,
                    const ops::EncryptOptions& options, const ops::FileRequest& request);
int decrypt_records(const Context& context, ops::Guard& guard, ops::Keyring keys,
                    const DemandOptions& demand, const ops::DecryptOptions& options,
                    const ops::FileRequest& request);

}  // namespace cpabe::cli
