// The language of cpabe-policy(7).
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "policy/scanner.hpp"
#include "policy/tree.hpp"

namespace cpabe::policy {

struct Parsed {
  Node tree;
  // The first place that may well have been meant otherwise, and how to write each meaning.
  std::optional<Error> doubt = {};
};

// An attribute that its authority has declared is in no doubt.
using IsDeclared = std::function<bool(const Leaf&)>;

// Throws an Error that shows the line, with a caret.
Parsed parse(std::string_view text, const Reading& reading = {},
             Comments comments = Comments::allowed, const IsDeclared& is_declared = {});

}  // namespace cpabe::policy
