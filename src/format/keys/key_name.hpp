// The name of a key's holder.
#pragma once

#include <string>
#include <string_view>

namespace cpabe::format {

// As it is stored: checked, trimmed and in NFC.
std::string read_key_name(std::string_view written);
// Two names are the same person's if these are equal.
std::string comparable_name(std::string_view name);

}  // namespace cpabe::format
