// What a writer may make and a reader must accept. See cpabe-policy(7).
#pragma once

#include <cstddef>

namespace cpabe::policy {

inline constexpr std::size_t max_rows = 20'000;
inline constexpr std::size_t max_nesting = 256;
// It follows from the others: a leaf for each row, a gate to join it, and an idle gate above it.
inline constexpr std::size_t max_nodes = 3 * max_rows + max_nesting;
inline constexpr std::size_t max_attribute_bytes = 1'024;
inline constexpr std::size_t max_key_parts = 20'000;

}  // namespace cpabe::policy
