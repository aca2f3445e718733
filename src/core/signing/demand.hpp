// Whose signature a reader insists on.
//
// Whoever can open a file can strip its signature, or sign it anew. So only a demand protects, and
// nothing in the file or among the reader's keys says whom to trust.
#pragma once

#include "core/recipients.hpp"

namespace cpabe::ops {

// It needs a policy or a name. If it has both, both must hold.
struct SignerDemand {
  std::optional<PolicyText> policy = {};  // on the attributes in the signer's certificate
  std::optional<std::string> name = {};
  bool allow_revoked = false;  // or expired
};

// What a signed file says of its signer.
struct SignerReport {
  format::Holder holder;
  Digest authority;
  std::string time;       // by the signer's own clock
  bool same_policies;     // as when it was signed
  bool verified = false;  // against a demand; if not, anyone may have written all this
  std::optional<std::string> lapse = {};  // that the demand has allowed
};

// Any thread may call it.
class TrustedSigners {
 public:
  // Any of these authorities may vouch for a signer.
  TrustedSigners(const Context& context, const Recipients& authorities, SignerDemand demand);

  // Throws unless the file has a signer who meets the demand today.
  SignerReport require(const Context& context, const format::Header& header,
                       const format::Statement* statement) const;

 private:
  struct Voucher {
    format::PublicKey key;
    Digest id;
    std::optional<policy::Node> policy;
  };

  const Voucher& voucher_for(const format::Certificate& certificate) const;

  SignerDemand demand_;
  std::vector<Voucher> vouchers_;
};

SignerReport claim_of(const format::Header& header, const format::Statement& statement);

// "is revoked" or "expired after ...", if that is so today. A thief can backdate a statement, so
// its time does not count.
std::optional<std::string> lapse_of(const format::Holder& signer,
                                    const format::PublishedState& state, const Clock& clock);
std::string signer_in_words(const format::Holder& signer);  // "signing key 7 ('ana')"

}  // namespace cpabe::ops
