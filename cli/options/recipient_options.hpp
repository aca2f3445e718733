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
};

}  // namespace cpabe::cli
