// The clock, the variables and the user's directories. Only a front end reads these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/context.hpp"

namespace cpabe::os {

class SystemClock final : public Clock {
 public:
  Time now() const override;
};

std::string processor_name();

// In place, for a value that is a secret. Null if it is not set.
const char* variable(const char* name);
// An empty variable counts as unset.
std::optional<std::string> from_environment(const char* name);
std::optional<std::string> path_from_environment(const char* name);

// Where this user's cpabe keeps its keys, and what it remembers. Neither need exist yet.
std::optional<std::string> configuration_directory();
std::optional<std::string> state_directory();

// Where plaintext may lie while another program works on it. Those in memory come first.
std::vector<std::string> private_places();

}  // namespace cpabe::os
