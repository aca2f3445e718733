// Making keys, and checking them. Every key that is passed in must be unlocked.
#pragma once

#include "format/keys/secret_key.hpp"

namespace cpabe::format {

// Throws unless there is a label exactly if the scheme is joint.
void require_label_if_joint(const abe::Scheme& scheme, bool has_label);

SecretKey make_master_key(const abe::Scheme& scheme, const CurveInfo& curve,
                          policy::Case letter_case, const std::string& label = {});

// Uses the master key's own copy of the parameters: a key made with a substituted A would give the
// master key away. One thread at a time.
class KeyMaker {
 public:
  explicit KeyMaker(const SecretKey& master);

  SecretKey issue(Holder holder);

 private:
  Parameters parameters_;
  std::unique_ptr<abe::Kem> kem_;
  abe::Material master_;
};

// The scheme must be attribute-based, and the attributes and the negative parts among the parent's.
// The serial, the expiry and the person stay.
SecretKey delegate(const SecretKey& parent, std::vector<policy::Attribute> attributes,
                   policy::Day today, std::vector<policy::Attribute> lacks = {});

// Throws unless every element lies in its group and pairings show that all belong together.
void check_in_full(const SecretKey& key);

}  // namespace cpabe::format
