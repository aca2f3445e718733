// The hint for each reason that has one, a file for each subject.
#pragma once

#include <variant>

#include "base/error.hpp"

namespace cpabe::cli {

struct Hint {
  Reason reason;
  // In a text, braces enclose one word for the shell, in which $0 to $9 are the error's values.
  std::variant<const char*, std::string (*)(const Error&)> wording;
};

using Hints = std::vector<Hint>;

Hints hints_about_files();
Hints hints_about_keys();
Hints hints_about_policies();
Hints hints_about_authority();
Hints hints_about_rosters();
Hints hints_about_records();
Hints hints_about_vaults();

std::string for_the_shell(const std::string& text);

}  // namespace cpabe::cli
