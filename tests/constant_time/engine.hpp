#pragma once

#include "engine/pairing/engine.hpp"

namespace cpabe::testing {

// Calls each method of the engine on secrets, alone and in batches that are long enough for each of
// its techniques. `require_tainted` throws unless its bytes depend on a secret.
void exercise_engine(const Engine& engine, void (*require_tainted)(ByteView));

}  // namespace cpabe::testing
