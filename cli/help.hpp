// The texts of --help, which fit a terminal of 24 lines by 80 columns, and of --help-all.
#pragma once

#include <string>

#include "cli/command.hpp"

namespace cpabe::cli {

enum class Detail { everyday, all };

std::string overview(Detail detail);

// `name` is as it is typed, such as "cpabe vault put".
std::string help_on(const CommandInfo& command, const std::string& name, const Options& options,
                    Detail detail);
std::string help_on_actions(const CommandInfo& command, const std::string& name);

}  // namespace cpabe::cli
