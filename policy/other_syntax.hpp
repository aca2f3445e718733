// Policies as other attribute-based tools write them. They are never accepted, only translated for
// a hint.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace cpabe::policy {

// The error about `text`, with our spelling as its hint if the text has one of these forms: A::B,
// floor in (2-5), day = June 3-9, 2027, a in {x, y}, 2of(a, b, c) and the postfix a b c 2of3.
// `canonical` throws for what is not a policy.
Error with_translation(const Error& error, std::string_view text,
                       const std::function<std::string(const std::string&)>& canonical);

}  // namespace cpabe::policy
