#pragma once

namespace cpabe::testing {

// Gives every curve lanes that need no vector instruction of any one processor.
void install_plain_lanes();

}  // namespace cpabe::testing
