// Creating an authority.
#pragma once

#include "ops/keys/sources.hpp"

namespace cpabe::ops {

struct CreateRequest {
  std::string directory;
  const abe::Scheme& scheme;
  const CurveInfo& curve;
  policy::Case letter_case = policy::Case::folded;
  bool expiry = false;
  ChoosePassphrase passphrase;
};

struct Created {
  std::string fingerprint, public_key, master_key;  // the last two are paths
  bool was_interrupted;  // and has now been finished, with the master key that it left
};

Created create_authority(const Context& context, const CreateRequest& request);

}  // namespace cpabe::ops
