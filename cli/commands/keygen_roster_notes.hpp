// Tells the user how a roster was read.
#pragma once

#include "roster/roster.hpp"

namespace cpabe::cli {

// Says which rows were left out or merged, and which cells were split. `in_full` adds what each
// column was read as, and how many people hold each of its values.
void note_reading(const roster::Roster& roster, bool has_conditions, bool in_full);

}  // namespace cpabe::cli
