// New stanzas for existing encrypted files.
#pragma once

#include "files/batch.hpp"
#include "core/keys/keyring.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct RewrapRequest {
  Strings files;
  // With this, the one input stays as it is and may be "-", and there is an output even if nothing
  // has to change.
  std::optional<std::string> output = {};
  bool names_its_input = true;  // if not, an empty one is taken for a mistake in the request
  bool recursive = false;
  std::optional<PolicyText> only_from = {};  // takes the files that have this policy
  bool rekey = false;
  bool allow_wider = false, force = false;  // as in ReplacementRule; `force` also replaces `output`
  bool dry_run = false;
};

// A recipient with no policy keeps the one that each file has.
void rewrap_files(const Context& context, Guard& guard, Keyring& keys, const Audience& audience,
                  const RewrapRequest& request, FileListener& listener);

// The same for one stream. Of the request, it takes `rekey`, `force` and `allow_wider`, without
// which it refuses to widen access.
void rewrap_stream(const Context& context, Keyring& keys, const Recipients& recipients,
                   RewrapRequest request, io::Source& in, io::Sink& out);

}  // namespace cpabe::ops
