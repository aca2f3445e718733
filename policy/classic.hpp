#pragma once

#include <string>
#include <string_view>

namespace cpabe::policy {

// A policy for Bethencourt's toolkit as one of ours. Its only keywords are "and", "or" and "of", in
// lower case, and its comments need no space before them. Other text comes back as it is.
std::string from_classic(std::string_view text);

}  // namespace cpabe::policy
