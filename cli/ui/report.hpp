// All output goes through here. Data goes to standard output, and all else to standard error.
#pragma once

#include <string>

#include "base/error.hpp"

namespace cpabe::cli {

// Thrown by `print` when a program such as `head` has read enough. It needs no message.
struct ReaderGone {};

void print(std::string_view text);

// In bold, if standard output is a terminal and NO_COLOR is not set.
std::string heading(const std::string& text);

struct Verbosity {
  bool quiet = false;    // no notes and no progress
  bool verbose = false;  // every warning and failure, however many are alike
};
void set_verbosity(const Verbosity& chosen);
bool is_quiet();

void note(const std::string& line);

// Of those with the same reason, the first few are shown and the rest are counted.
void warn(const Error& warning);
int report(const Error& error);  // returns its exit code
// The same, for a run that goes on. `code` keeps the exit code of the first failure.
void report(const Error& error, int& code);
// Says how many were not shown since the last call.
void report_the_rest();
std::uint64_t warnings_so_far();

// The line of progress, which any other output takes away. Any thread may call these.
void show_progress(const std::string& line);
void clear_progress();

}  // namespace cpabe::cli
