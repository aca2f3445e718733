// Splitting a master key into the files of its shares.
#pragma once

#include "admin/master.hpp"
#include "format/keys/share.hpp"

namespace cpabe::ops {

struct SplitRequest {
  std::size_t threshold, shares;
  std::string directory;

  std::vector<std::string> paths() const;
};

struct WrittenShares {
  std::string set;  // its id, in hex
  std::vector<std::string> paths;
};

// Takes nothing away: the master key's file and older shares keep their power.
WrittenShares split_master_key(const Context& context, Master& master, const SplitRequest& request);

// Throws if a share is in the way, unless it is from a run that died before its set was whole.
void check_share_outputs(const SplitRequest& request);
// `master` is unlocked.
WrittenShares write_shares(const format::SecretKey& master, const SplitRequest& request);
// For a set whose files are all written.
WrittenShares finish_shares(const format::ShareSet& set, const SplitRequest& request);

}  // namespace cpabe::ops
