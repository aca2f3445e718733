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
                 "an authority's public.json, or its directory; repeatable");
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

void RecipientOptions::declare_insecure(Options& options) {
  options.flag("--insecure", insecure_, "accept an authority on an insecure curve");
}

void declare_allowed(Options& options, ops::Allowed& allowed) {
  options.flag("--allow-wider", allowed.wider, "accept a wider policy than a file or its rule has");
  options.flag("--allow-drop", allowed.drop,
               "accept the loss of an authority, a signature or padding");
}

ops::AudienceRequest RecipientOptions::audience(ops::Guard& guard) const {
  ops::RecipientRequest request{paths_, {}, fingerprints_};
  const auto fallback =
      paths_.empty() ? os::path_from_environment("CPABE_PUBLIC_KEY") : std::nullopt;
  if (fallback) request.public_keys = {*fallback};
  for (std::string& path : request.public_keys) path = ops::public_key_at(path);
  if (!policies_.empty() && !policy_files_.empty()) {
    throw usage_error("both -p and --policy-file are given", "use one of them");
  }
  check_policy_encoding(encoding_, !policy_files_.empty());
  for (const std::string& text : policies_) request.policies.push_back({text});
  for (const std::string& path : policy_files_) {
    guard.add_key(path);
    request.policies.push_back(ops::load_policy(path, encoding_));
  }
  return {std::move(request), fallback.has_value(), rules_};
}

ops::RecipientRequest RecipientOptions::request(ops::Guard& guard) const {
  ops::RecipientRequest request = audience(guard).recipients;
  if (request.public_keys.empty()) throw Error(Reason::no_public_key, "no public key is given");
  return request;
}

}  // namespace cpabe::cli
