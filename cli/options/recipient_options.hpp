// -P and -p: the authorities and the policies that files are encrypted to.
#pragma once

#include "cli/options/options.hpp"
#include "ops/recipients.hpp"

namespace cpabe::cli {

class RecipientOptions {
 public:
  void declare(Options& options);

  ops::Recipients load(const Context& context, ops::Guard& guard, bool needs_policy) const;

 private:
  Strings paths_, policies_, policy_files_, fingerprints_;
  MaybeString encoding_;
};

// Throws if --encoding is given without a file to apply it to.
void check_policy_encoding(const MaybeString& encoding, bool has_policy_file);

}  // namespace cpabe::cli
