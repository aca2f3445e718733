#pragma once

#include <cstdlib>

#include "engine/field/backend.hpp"

namespace cpabe::testing {

// Lets a test's own program obey CPABE_BACKEND, as the command does.
inline void use_backend_from_environment() {
  const char* const name = std::getenv("CPABE_BACKEND");
  if (name != nullptr && *name != '\0') require_backend(name);
}

}  // namespace cpabe::testing
