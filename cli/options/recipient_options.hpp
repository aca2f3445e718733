// -P, -p and --rules: the authorities and the policies that files are encrypted to.
#pragma once

#include "cli/options/options.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::cli {

class RecipientOptions {
 public:
  // A command declares those that it has.
  void declare_public_keys(Options& options);
  void declare_policies(Options& options);
  void declare_rules(Options& options);
  void declare_fingerprints(Options& options);
  // All but the rules.
  void declare(Options& options);

  // Whether -P or CPABE_PUBLIC_KEY gives one.
  bool has_public_key() const;
  bool has_policy() const { return !policies_.empty() || !policy_files_.empty(); }
  bool has_key_options() const { return !paths_.empty() || !fingerprints_.empty(); }
  const MaybeString& named_rules() const { return rules_; }

  // The rules that are named, or else the nearest from that directory upwards.
  MaybeString rules(const std::string& directory = ".") const;
  // The same, but it throws if there are none.
  std::string required_rules() const;
  // Rules are sought only where the command would otherwise lack a public key or a policy.
  MaybeString rules_if_needed(bool needs_policy) const;
  // For a command that needs no policy, and so needs no rules once it has a public key.
  void warn_if_variable_hides_rules(const Context& context) const;

  ops::AudienceRequest request(ops::Guard& guard, const MaybeString& rules, bool needs_policy,
                               bool dry_run = false) const;

 private:
  Strings paths_, policies_, policy_files_, fingerprints_;
  MaybeString encoding_, rules_;
};

// With a note of the authorities, when a tree's rules are used for the first time.
ops::Audience load_audience(const Context& context, ops::Guard& guard,
                            const ops::AudienceRequest& request);

// Throws if --encoding is given without a file to apply it to.
void check_policy_encoding(const MaybeString& encoding, bool has_policy_file);

}  // namespace cpabe::cli
