// The new header of one encrypted file: which stanzas it keeps, and which it gets.
#pragma once

#include "files/replacement.hpp"
#include "files/rewrap.hpp"
#include "format/container/ciphertext.hpp"

namespace cpabe::ops {

class Rewrapping {
 public:
  // Opens a stanza and checks the MAC before it believes anything in the header.
  Rewrapping(const Context& context, io::Source& in, Keyring& keys, const Recipients& recipients,
             const RewrapRequest& request);

  // Gives the result its access and outcome, or throws if the change is not allowed.
  void plan(const ReplacementRule& rule, FileResult& result);

  bool is_armored() const { return file_.is_armored(); }

  // Reads the rest, and throws unless all of it is intact.
  void verify() { verify(file_.payload()); }

  // `modified` is the file's time until now, as Header::written counts it.
  void write(io::Sink& out, std::uint64_t modified);

 private:
  using Stanza = format::Stanza;
  using Outcome = FileResult::Outcome;

  void verify(io::Source& payload) const;
  policy::Node parse_only_from(policy::Case letter_case) const;
  void choose_alternatives();
  bool is_selected(const Stanza& stanza, policy::Case letter_case) const;
  std::vector<policy::Node> policies_for(const Recipient& target, bool named_before) const;
  void plan_joint_stanzas();
  const policy::Node& policy_for_new_authority(const Recipient& target) const;
  Strings present_policies() const;

  const Context& context_;
  const Recipients& recipients_;
  const RewrapRequest& request_;
  io::Lookahead source_;
  format::CiphertextReader file_;
  Keyring::Opened opened_;
  std::vector<Stanza> before_, stanzas_;
  // Set if the policy to be replaced names authorities by label: the stanzas that it selects.
  std::optional<std::vector<policy::Alternative>> chosen_;
};

}  // namespace cpabe::ops
