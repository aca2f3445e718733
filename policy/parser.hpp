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
};

// Throws an Error that shows the line, with a caret.
Parsed parse(std::string_view text, const Reading& reading = {},
             Comments comments = Comments::allowed);

}  // namespace cpabe::policy
