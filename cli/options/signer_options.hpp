// --sign, and the options by which a reader demands a signer.
#pragma once

#include "cli/options/recipient_options.hpp"
#include "core/records/live_signers.hpp"
#include "core/signing/demand.hpp"
#include "core/signing/sender.hpp"

namespace cpabe::cli {

class SenderOption {
 public:
  void declare(Options& options);

  bool is_given() const { return path_.has_value(); }
  // Null if it is not given.
  ops::Sender load(ops::Guard& guard, const ops::AskPassphrase& ask) const;

 private:
  MaybeString path_;
};

class DemandOptions {
 public:
  void declare(Options& options);

  // Null if no signer is demanded.
  std::shared_ptr<const ops::TrustedSigners> load(const Context& context, ops::Guard& guard) const;
  // The same for records.
  std::unique_ptr<ops::LiveSigners> load_live(const Context& context, ops::Guard& guard) const;

 private:
  std::optional<ops::SignerDemand> demand() const;

  RecipientOptions authorities_;
  MaybeString policy_, name_;
  bool allow_revoked_ = false;
};

}  // namespace cpabe::cli
