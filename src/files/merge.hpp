// A three-way merge of encrypted files.
#pragma once

#include "core/keys/keyring.hpp"
#include "core/replacement.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct MergeRequest {
  std::string base, ours, theirs;  // paths; the base is empty if both sides have added the file
  std::string path;                // where the result will lie
  Strings private_places;          // for the plaintexts, in order of preference
  // Gets the paths of the three plaintexts, and leaves its result in the second. Returns how many
  // conflicts it has marked there, or throws if it cannot merge them at all.
  std::function<unsigned(const std::string&, const std::string&, const std::string&)> merge_text;
  Sender sender = {};  // signs the result; a signed side needs one
  Allowed allowed = {};
};

// Replaces `ours`, also where conflicts are marked, and returns their number. The result shuts out
// every key that either side, the rule or the public key shuts out. If it throws, `ours` is as it
// was.
unsigned merge_files(const Context& context, Guard& guard, Keyring& keys, Audience& audience,
                     const MergeRequest& request);

}  // namespace cpabe::ops
