#pragma once

#include <optional>

#include "base/bytes.hpp"

namespace cpabe::cli {

// Asks on the controlling terminal, with no echo. Nothing if there is no terminal.
std::optional<SecretBytes> ask_in_secret(const std::string& prompt);

}  // namespace cpabe::cli
