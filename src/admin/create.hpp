// Creating an authority.
#pragma once

#include "admin/split.hpp"

namespace cpabe::ops {

struct CreateRequest {
  std::string directory;
  const abe::Scheme& scheme;
  const CurveInfo& curve;
  policy::Case letter_case = policy::Case::folded;
  authority::FirstSettings settings;
  ChoosePassphrase passphrase;
  std::optional<SplitRequest> split = {};  // the master key is then stored only as shares
  std::optional<std::string> label = {};   // for the scheme joint
  bool allow_insecure = false;             // a curve of 80 bits
};

struct Created {
  std::string fingerprint, public_key, master_key;  // the last two are paths
  bool was_interrupted;  // and has now been finished, with the master key that it left
  std::optional<WrittenShares> shares = {};  // if so, there is no `master_key`
};

Created create_authority(const Context& context, const CreateRequest& request);

}  // namespace cpabe::ops
