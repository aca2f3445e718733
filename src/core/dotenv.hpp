// Files of NAME=value lines, which no standard defines. What python-dotenv and Node's dotenv read
// alike is read so here, and the rest is refused.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace cpabe::ops {

inline constexpr std::size_t max_dotenv_bytes = std::size_t{1} << 20;
// Of NAME=value. It is the most that Linux passes to a program (MAX_ARG_STRLEN, less the NUL).
inline constexpr std::size_t max_variable_bytes = (std::size_t{128} << 10) - 1;

struct Variable {
  std::string name;
  SecretBytes value;
  std::size_t line;  // on which it begins, from 1
};

// In order, with any repeats. `text` is UTF-8. An error has a line's number, and none of its text.
std::vector<Variable> parse_dotenv(std::string_view text);

}  // namespace cpabe::ops
