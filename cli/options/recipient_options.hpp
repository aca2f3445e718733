// -P, -p and --rules: the authorities and the policies that files are encrypted to.
#pragma once

#include "cli/options/options.hpp"
#include "core/replacement.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::cli {

class RecipientOptions {
 public:
  // A command declares those that it has.
  void declare_public_keys(Options& options);
  void declare_policies(Options& options);
  void declare_rules(Options& options);
  void declare_fingerprints(Options& options);
  void declare_insecure(Options& options);
  // All but the last two.
  void declare(Options& options);

  bool has_policy() const { return !policies_.empty() || !policy_files_.empty(); }
  bool has_key_options() const { return !paths_.empty() || !fingerprints_.empty(); }
  const MaybeString& named_rules() const { return rules_; }
  bool allows_insecure() const { return insecure_; }

  // For a command that follows rules.
  ops::AudienceRequest audience(ops::Guard& guard) const;
  // For one that does not. It throws without a public key.
  ops::RecipientRequest request(ops::Guard& guard) const;

 private:
  Strings paths_, policies_, policy_files_, fingerprints_;
  MaybeString encoding_, rules_;
  bool insecure_ = false;
};

// --allow-wider and --allow-drop.
void declare_allowed(Options& options, ops::Allowed& allowed);

// Throws if --encoding is given without a file to apply it to.
void check_policy_encoding(const MaybeString& encoding, bool has_policy_file);

}  // namespace cpabe::cli
