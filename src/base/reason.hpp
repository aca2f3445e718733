// Why something failed or deserves a warning, in a form that a program can act on.
#pragma once

#include <array>

namespace cpabe {

enum class Reason {
#define CPABE_REASON(name, code, in_c) name,
#include "base/reasons.inc"
#undef CPABE_REASON
};

enum ExitCode { exit_failed = 1, exit_usage = 2, exit_denied = 3, exit_damaged = 4 };

constexpr ExitCode exit_code_for(Reason reason) {
  constexpr std::array codes = {
#define CPABE_REASON(name, code, in_c) exit_##code,
#include "base/reasons.inc"
#undef CPABE_REASON
  };
  return codes.at(static_cast<std::size_t>(reason));
}

}  // namespace cpabe
