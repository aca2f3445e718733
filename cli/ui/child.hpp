// Running another program: the user's editor, or Git.
#pragma once

#include "cli/options/options.hpp"

namespace cpabe::cli {

// Waits for it, and returns its exit code, or 128 and the signal that ended it. It shares our
// standard streams, unless `output` is to get what it prints.
int run_child(const Strings& arguments, std::string* output = nullptr);

// Where plaintext may lie while such a program works on it. Those in memory come first.
Strings private_places();

}  // namespace cpabe::cli
