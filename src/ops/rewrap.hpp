// New stanzas for an existing ciphertext.
#pragma once

#include "format/container/ciphertext.hpp"
#include "ops/keyring.hpp"

namespace cpabe::format {

struct RewrapRequest {
  std::span<Recipient> recipients;
  // One for each recipient. With none, each keeps the policy that the file has.
  std::vector<policy::Node> policies;
  std::optional<std::string> only_from;  // the text of a policy
  bool rekey = false;
  bool force = false;  // allows a smaller revoked set, an earlier date and a dropped authority
};

class Rewrapping {
 public:
  // Opens a stanza and checks the MAC before it believes anything in the header.
  Rewrapping(CiphertextReader& file, Keyring& keys, const RewrapRequest& request);

  enum class Verdict { needed, up_to_date, other_policy };
  Verdict verdict() const { return verdict_; }

  // `modified` is the file's time until now, as Header::written counts it.
  void write(io::Sink& out, std::uint64_t modified);

 private:
  std::vector<policy::Node> policies_for(std::size_t recipient) const;
  bool is_selected(const Stanza& stanza, policy::Case letter_case) const;
  void refuse_to_weaken() const;

  CiphertextReader& file_;
  const RewrapRequest& request_;
  const Header& old_;
  Keyring::Opened opened_;
  std::vector<Stanza> before_;  // with a policy each, as it was given
  std::vector<Stanza> stanzas_;
  Verdict verdict_ = Verdict::needed;
};

// Whether two lists of stanzas let the same keys in, by the same policies.
bool same_access(std::span<const Stanza> a, std::span<const Stanza> b, bool compare_dates);

}  // namespace cpabe::format
