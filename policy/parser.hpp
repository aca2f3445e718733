// The language of cpabe-policy(7).
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/scanner.hpp"
#include "policy/tree.hpp"

namespace cpabe::policy {

struct Parsed {
  Node tree;
  std::vector<std::string> warnings;
  // Warnings of a flag that may have been meant as more of the value before it. They are needless
  // where the authority declares its attributes, since an undeclared flag is refused there.
  std::vector<std::string> flags_after_values;
};

// Throws an Error that shows the line, with a caret.
Parsed parse(std::string_view text, const Reading& reading = {},
             Comments comments = Comments::allowed);

}  // namespace cpabe::policy
