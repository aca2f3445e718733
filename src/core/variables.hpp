// The variables that an encrypted file holds for a program's environment.
#pragma once

#include "core/decryption.hpp"
#include "core/dotenv.hpp"

namespace cpabe::ops {

struct VariableOptions {
  std::shared_ptr<const TrustedSigners> signers = {};  // null if no signer is demanded
  std::optional<std::string> encoding = {}, context = {};
  std::vector<std::string> allowed = {};  // names that may be set although they decide what runs
};

// Decrypts into memory, and parses only once the whole file has been verified.
std::vector<Variable> decrypt_variables(const Context& context, Keyring& keys, io::Source& file,
                                        const VariableOptions& options);

}  // namespace cpabe::ops
