#include "cli/options/signer_options.hpp"

namespace cpabe::cli {

void SenderOption::declare(Options& options) {
  options.value("--sign", "FILE", path_, "sign the contents with the signing key in FILE");
}

ops::Sender SenderOption::load(ops::Guard& guard, const ops::AskPassphrase& ask) const {
  return path_ ? ops::load_sender(guard, *path_, ask) : nullptr;
}

void DemandOptions::declare(Options& options) {
  options.value("--signed-by", "POLICY", policy_,
                "refuse files whose signer lacks these attributes");
  options.value("--signer", "NAME", name_, "refuse files that NAME has not signed");
  authorities_.declare_public_keys(options);
  authorities_.declare_fingerprints(options);
  options.also_collect("--public-key", trust_options_);
  options.also_collect("--fingerprint", trust_options_);
  options.flag("--allow-revoked-signer", allow_revoked_,
               "accept a signer who is revoked or has expired");
}

std::shared_ptr<const ops::TrustedSigners> DemandOptions::load(const Context& context,
                                                               ops::Guard& guard) const {
  if (!policy_ && !name_) {
    if (trust_options_.empty() && !allow_revoked_) return nullptr;
    throw usage_error("-P, --fingerprint and --allow-revoked-signer check nothing by themselves",
                      "say whose signature you expect, with --signed-by POLICY or --signer NAME");
  }
  if (policy_ && name_) {
    throw usage_error("--signed-by and --signer exclude each other", "use one of them");
  }
  ops::SignerDemand demand{{}, name_, allow_revoked_};
  if (policy_) demand.policy = ops::PolicyText{*policy_, "--signed-by"};
  const ops::Recipients authorities =
      ops::Recipients::load(context, guard, authorities_.request(guard, {}, false).recipients);
  return std::make_shared<const ops::TrustedSigners>(context, authorities, std::move(demand));
}

}  // namespace cpabe::cli
