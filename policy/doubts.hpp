// Attributes that are valid, but are probably not what their writer meant.
#pragma once

#include "policy/attribute.hpp"

namespace cpabe::policy {

enum class Doubt {
  placeholder,  // #REF!, System.Object[]
  quantity,     // text such as 3.5 or 1-Mar-27
  list,         // a value such as "legal,audit"
  full_width,   // letters that look like ASCII ones, but do not equal them
};

std::optional<Doubt> doubt_about(const Attribute& attribute);
// The rest of a sentence that begins with the attribute.
std::string_view describe(Doubt doubt);
// Both together.
std::optional<std::string> warning_about(const Attribute& attribute);

// As 'red|green', 'red and green' and 'ou:legal title:clerk' do. `written` is the attribute as it
// was typed, where quotes show that it is meant as one.
bool looks_like_several(std::string_view written, const Attribute& attribute);

// For one argument of a command: that, and also 'clerk level = 4' and 'DEPT::LAW'.
std::optional<std::string> warning_about_argument(std::string_view written,
                                                  const Attribute& attribute);

}  // namespace cpabe::policy
