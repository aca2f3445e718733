// What the command line advises after an error. Only these hints name flags and commands.
#pragma once

#include "base/error.hpp"

namespace cpabe::cli {

// The error's own advice, and then ours. It may be empty.
std::string hint_for(const Error& error);

}  // namespace cpabe::cli
