// What the command line makes of a Reason: an exit code, and a hint that may name flags.
#pragma once

#include "base/error.hpp"

namespace cpabe::cli {

enum ExitCode { exit_failed = 1, exit_usage = 2, exit_denied = 3, exit_damaged = 4 };

// For a warning, this is the code under --strict.
ExitCode exit_code_for(const Error& error);

// The error's own advice, and then ours. It may be empty.
std::string hint_for(const Error& error);

}  // namespace cpabe::cli
