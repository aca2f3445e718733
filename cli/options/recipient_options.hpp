// -P and -p: the authorities and the policies that files are encrypted to.
#pragma once

#include "cli/options/guard.hpp"
#include "cli/options/options.hpp"
#include "format/container/ciphertext.hpp"

namespace cpabe::cli {

// A policy's text, and the file that it came from, if any.
struct PolicyText {
  std::string text, origin = {};

  static PolicyText from_file(const std::string& path);

  // Shows its warnings.
  policy::Node parse(policy::Case letter_case) const;
};

void refuse_if_stale(const format::PublicKey& key);

class RecipientOptions {
 public:
  void declare(Options& options);

  struct Loaded {
    std::vector<format::Recipient> recipients;
    std::vector<policy::Node> policies;  // one for each recipient, or none if none was given
  };

  // Refuses a public key that is stale or has another fingerprint, and an undeclared attribute.
  Loaded load(Guard& guard, bool needs_policy) const;

 private:
  void check_fingerprint(const format::PublicKey& key) const;

  Strings paths_, policies_, policy_files_, fingerprints_;
};

}  // namespace cpabe::cli
