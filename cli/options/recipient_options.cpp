#include "cli/options/recipient_options.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"
#include "files/loading.hpp"
#include "files/public_keys.hpp"

namespace cpabe::cli {

void check_policy_encoding(const MaybeString& encoding, bool has_policy_file) {
  if (!encoding || has_policy_file) return;
  throw usage_error("--encoding goes with --policy-file",
                    "leave it out; it applies to no other file");
}

void RecipientOptions::declare_public_keys(Options& options) {
  options.values("-P,--public-key", "PUBLIC", paths_,
                 "an authority's public.json; may be repeated");
}

void RecipientOptions::declare_policies(Options& options) {
  options.values("-p,--policy", "POLICY", policies_, "the policy; once, or once for each -P");
  options.values("--policy-file", "FILE", policy_files_, "take the policy from FILE");
  options.value("--encoding", "NAME", encoding_, "that file's encoding, such as cp1251");
}

void RecipientOptions::declare_rules(Options& options) {
  options.value("--rules", "FILE", rules_, "use these rules, and not the nearest .cpabe.toml");
}

void RecipientOptions::declare_fingerprints(Options& options) {
  options.values("--fingerprint", "FP", fingerprints_, "refuse a public key with any other");
}

void RecipientOptions::declare(Options& options) {
  declare_public_keys(options);
  declare_policies(options);
  declare_fingerprints(options);
}

bool RecipientOptions::has_public_key() const {
  return !paths_.empty() || os::from_environment("CPABE_PUBLIC_KEY");
}

MaybeString RecipientOptions::rules(const std::string& directory) const {
  return rules_ ? rules_ : ops::find_rules(directory);
}

std::string RecipientOptions::required_rules() const {
  if (auto path = rules()) return std::move(*path);
  throw usage_error("there is no .cpabe.toml in this directory or above it",
                    "write one as cpabe-rules(5) shows, or name the rules with --rules");
}

MaybeString RecipientOptions::rules_if_needed(bool needs_policy) const {
  return has_public_key() && (has_policy() || !needs_policy) ? rules_ : rules();
}

void RecipientOptions::warn_if_variable_hides_rules(const Context& context) const {
  if (!paths_.empty() || !has_public_key() || has_policy() || rules_) return;
  if (const auto root = ops::nearest_directory_with_rules(os::resolved("."))) {
    context.warn({Reason::rules_not_used,
                  "CPABE_PUBLIC_KEY is set, so each file keeps its policy, and the rules of " +
                      in_quotes(*root, 300) + " are not used",
                  "unset it"});
  }
}

ops::AudienceRequest RecipientOptions::request(ops::Guard& guard, const MaybeString& rules,
                                               bool needs_policy, bool dry_run) const {
  ops::RecipientRequest request{paths_, {}, fingerprints_};
  if (paths_.empty() && !rules) {
    const auto path = os::from_environment("CPABE_PUBLIC_KEY");
    if (!path) {
      throw usage_error("no public key is given",
                        "name one with -P PUBLIC, or set CPABE_PUBLIC_KEY");
    }
    request.public_keys = {*path};
  }
  if (!policies_.empty() && !policy_files_.empty()) {
    throw usage_error("both -p and --policy-file are given", "use one of them");
  }
  check_policy_encoding(encoding_, !policy_files_.empty());
  for (const std::string& text : policies_) request.policies.push_back({text});
  for (const std::string& path : policy_files_) {
    guard.add_key(path);
    request.policies.push_back(ops::load_policy(path, encoding_));
  }
  if (request.policies.empty() && needs_policy && !rules) {
    throw usage_error("no policy is given",
                      "give one with -p, as in -p 'legal or finance', or with --policy-file");
  }
  return {std::move(request), rules, os::state_directory(), dry_run};
}

ops::Audience load_audience(const Context& context, ops::Guard& guard,
                            const ops::AudienceRequest& request) {
  ops::Audience audience(context, guard, request);
  if (!audience.is_first_use()) return audience;
  for (const ops::Recipient& recipient : audience.recipients().all()) {
    note(printable(request.rules.value()) + ": first use; remembering its authority " +
         to_hex(recipient.id()));
  }
  return audience;
}

}  // namespace cpabe::cli
