// The option --records of encrypt and decrypt.
#pragma once

#include "cli/command.hpp"
#include "cli/options/recipient_options.hpp"
#include "ops/files/decrypt.hpp"
#include "ops/files/encrypt.hpp"

namespace cpabe::cli {

CommandInfo with_records(CommandInfo info, const Strings& arguments);

// These return the exit code of the first record that fails.
int encrypt_records(const Context& context, ops::Guard& guard, const RecipientOptions& recipients,
                    const ops::EncryptOptions& options, const ops::FileRequest& request);
int decrypt_records(const Context& context, ops::Guard& guard, ops::Keyring keys,
                    const ops::DecryptOptions& options, const ops::FileRequest& request);

}  // namespace cpabe::cli
