#include "cli/options/recipient_options.hpp"

namespace cpabe::cli {

void check_policy_encoding(const MaybeString& encoding, bool has_policy_file) {
  if (!encoding || has_policy_file) return;
  throw usage_error("--encoding goes with --policy-file",
                    "leave it out; it applies to no other file");
}

void RecipientOptions::declare(Options& options) {
  options.values("-P,--public-key", "PUBLIC", paths_,
                 "an authority's public.json; may be repeated");
  options.values("-p,--policy", "POLICY", policies_, "the policy; once, or once for each -P");
  options.values("--policy-file", "FILE", policy_files_, "take the policy from FILE");
  options.value("--encoding", "NAME", encoding_, "that file's encoding, such as cp1251");
  options.values("--fingerprint", "FP", fingerprints_, "refuse a public key with any other");
}

ops::Recipients RecipientOptions::load(const Context& context, ops::Guard& guard,
                                       bool needs_policy) const {
  ops::RecipientRequest request{paths_, {}, fingerprints_};
  if (paths_.empty()) {
    const auto path = from_environment("CPABE_PUBLIC_KEY");
    if (!path)
      throw usage_error("no public key is given",
                        "name one with -P PUBLIC, or set CPABE_PUBLIC_KEY");
    request.public_keys = {*path};
  }
  if (!policies_.empty() && !policy_files_.empty()) {
    throw usage_error("both -p and --policy-file are given", "use one of them");
  }
  check_policy_encoding(encoding_, !policy_files_.empty());
  for (const std::string& text : policies_) request.policies.push_back({text});
  for (const std::string& path : policy_files_) {
    guard.add_key(path);
    request.policies.push_back(ops::PolicyText::from_file(path, encoding_));
  }
  if (request.policies.empty() && needs_policy) {
    throw usage_error("no policy is given",
                      "give one with -p, as in -p 'legal or finance', or with --policy-file");
  }
  return ops::Recipients::load(context, guard, request);
}

}  // namespace cpabe::cli
