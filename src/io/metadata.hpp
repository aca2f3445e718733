#pragma once

#include <string>

namespace cpabe::io {

// Gives the file `to` the owner, group, mode and extended attributes of `from`, and no others.
// ACLs are extended attributes. Throws unless all of them can be kept.
void copy_metadata(int from, int to, const std::string& subject);

}  // namespace cpabe::io
