// Together these keep the reading of any roster under 800 MiB. See cpabe-roster(7).
#pragma once

#include <cstddef>

namespace cpabe::roster {

inline constexpr std::size_t max_roster_bytes = std::size_t{256} << 20;
inline constexpr std::size_t max_roster_rows = 1'000'000;
inline constexpr std::size_t max_row_bytes = std::size_t{16} << 20;
inline constexpr std::size_t max_row_cells = 16'384;  // the width of an Excel sheet
inline constexpr std::size_t max_json_fields = 1'000;
inline constexpr std::size_t max_row_values = 100'000;
// For the roster's text, and the names and attributes that are read from it.
inline constexpr std::size_t max_roster_memory = std::size_t{680} << 20;

}  // namespace cpabe::roster
