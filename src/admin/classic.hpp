// An authority as Bethencourt's toolkit has it: two key files that may be anywhere. Its ledger lies
// beside the master key.
#pragma once

#include "admin/issue.hpp"

namespace cpabe::ops {

struct ClassicAuthority {
  std::string public_key, master_key;  // paths
};

// The file that the toolkit would write for this name: it writes through a symbolic link, even one
// whose target does not exist yet, where our own commands replace the link.
std::string through_links(const std::string& path);

void create_classic_authority(const Context& context, const ClassicAuthority& files);

void issue_classic_key(const Context& context, Guard& guard, const ClassicAuthority& files,
                       const Unlock& unlock, IssueRequest request);

}  // namespace cpabe::ops
