// The option --records of encrypt, decrypt and rewrap, and those that go with it.
#pragma once

#include "cli/options/key_options.hpp"
#include "cli/options/signer_options.hpp"
#include "files/decrypt.hpp"
#include "files/encrypt.hpp"
#include "files/rewrap.hpp"

namespace cpabe::cli {

class RecordOptions {
 public:
  void declare_for_encrypting(Options& options);
  void declare_for_decrypting(Options& options);
  void declare_for_rewrapping(Options& options);

  // Throws for an option that needs it, if it is not.
  bool is_chosen() const;

  // These return the exit code of the first record that fails.
  int encrypt(const Context& context, ops::Guard& guard, const RecipientOptions& recipients,
              const ops::EncryptOptions& options, const ops::FileRequest& request) const;
  int decrypt(const Context& context, ops::Guard& guard, KeyOptions& keys,
              const DemandOptions& demand, const ops::DecryptOptions& options,
              const ops::FileRequest& request) const;
  int rewrap(const Context& context, ops::Guard& guard, KeyOptions& keys,
             const RecipientOptions& recipients, const ops::RewrapRequest& request) const;

 private:
  bool is_chosen_ = false, base64_ = false;
  MaybeString data_keys_, seconds_;
};

}  // namespace cpabe::cli
