// Policies as other attribute-based tools write them. They are never accepted, only translated for
// a hint.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cpabe::policy {

// The text with each form that it knows rewritten, or nothing if it has none. The result may still
// be invalid. The forms are A::B, floor in (2-5), day = June 3-9, 2027, a in {x, y}, 2of(a, b, c)
// and the postfix a b c 2of3.
std::optional<std::string> in_our_syntax(std::string_view text);

}  // namespace cpabe::policy
