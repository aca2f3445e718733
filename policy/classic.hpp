#pragma once

#include <string>
#include <string_view>

namespace cpabe::policy {

// A policy for Bethencourt's toolkit, in our spelling. That toolkit's only keywords are "and", "or"
// and "of", in lower case, and its '#' only ever gives a number's width. Other text comes back as
// it is. Either way, parse the result with Comments::none.
std::string from_classic(std::string_view text);

// The same for a key's attribute. As the toolkit does, it allows spaces around the '#' of a width,
// and throws for a keyword.
std::string attribute_from_classic(std::string_view text);

}  // namespace cpabe::policy
