#pragma once

#include "base/error.hpp"

namespace cpabe::cli {

// The flags that the hint for a doubt about a roster's column offers first. There may be none.
std::string flags_that_settle(const Error& doubt);

}  // namespace cpabe::cli
