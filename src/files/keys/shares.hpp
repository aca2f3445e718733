// Putting a master key together from the files of its shares, in memory only.
#pragma once

#include "files/keys/sources.hpp"

namespace cpabe::ops {

// An error names the share that is bad, foreign or repeated. The result is unlocked, and has been
// checked in full against its authority's parameters.
format::SecretKey combine_share_files(Guard& guard, const std::vector<std::string>& paths,
                                      const AskPassphrase& ask);

// The same for the shares of one authority or of several, as a joint file may need.
std::vector<format::SecretKey> combine_by_authority(Guard& guard,
                                                    const std::vector<std::string>& paths,
                                                    const AskPassphrase& ask);

}  // namespace cpabe::ops
