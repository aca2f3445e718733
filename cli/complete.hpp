// What a shell may offer for the word being typed. The scripts in completions/ ask for it as
// `cpabe __complete PROGRAM WORD...`, so they know of no command and no option themselves.
#pragma once

#include "cli/options/options.hpp"

namespace cpabe::cli {

// The first line is "files", "directories" or "words". After "words" comes a line for each, with a
// tab and its description. The last of `typed` is the word being typed; of --name=VALUE, the value.
std::string completions_for(const Strings& typed);

}  // namespace cpabe::cli
