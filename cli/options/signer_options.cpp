#include "cli/options/signer_options.hpp"
#include "files/keys/sources.hpp"
#include "files/public_keys.hpp"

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
  options.flag("--allow-revoked-signer", allow_revoked_,
               "accept a signer who is revoked or has expired");
}

std::optional<ops::SignerDemand> DemandOptions::demand() const {
  if (!policy_ && !name_) {
    if (!authorities_.has_key_options() && !allow_revoked_) return std::nullopt;
    throw usage_error("-P, --fingerprint and --allow-revoked-signer check nothing by themselves",
                      "say whose signature you expect, with --signed-by POLICY or --signer NAME");
  }
  if (policy_ && name_) {
    throw usage_error("--signed-by and --signer exclude each other", "use one of them");
  }
  ops::SignerDemand wanted{{}, name_, allow_revoked_};
  if (policy_) wanted.policy = ops::PolicyText{*policy_, "--signed-by"};
  return wanted;
}

std::shared_ptr<const ops::TrustedSigners> DemandOptions::load(const Context& context,
                                                               ops::Guard& guard) const {
  auto wanted = demand();
  if (!wanted) return nullptr;
  const ops::Recipients authorities =
      ops::load_recipients(context, guard, authorities_.request(guard));
  return std::make_shared<const ops::TrustedSigners>(context, authorities, std::move(*wanted));
}

std::unique_ptr<ops::LiveSigners> DemandOptions::load_live(const Context& context,
                                                           ops::Guard& guard) const {
  auto wanted = demand();
  if (!wanted) return nullptr;
  return std::make_unique<ops::LiveSigners>(
      context, watch_public_keys(context, guard, authorities_.request(guard)), std::move(*wanted));
}

}  // namespace cpabe::cli
