// A demand for a signer that follows its public keys, so that a revoked signer is refused at once.
#pragma once

#include "core/records/live_recipients.hpp"
#include "core/signing/demand.hpp"

namespace cpabe::ops {

// Any thread may call it.
class LiveSigners {
 public:
  LiveSigners(const Context& context, WatchedPublicKeys authorities, SignerDemand demand);

  std::shared_ptr<const TrustedSigners> now(const Context& context);

 private:
  LiveRecipients authorities_;
  SignerDemand demand_;

  std::mutex mutex_;
  std::shared_ptr<const Recipients> seen_;
  std::shared_ptr<const TrustedSigners> signers_;
};

}  // namespace cpabe::ops
