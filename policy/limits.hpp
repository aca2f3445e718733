// What a writer may make and a reader must accept. See cpabe-policy(7).
#pragma once

#include <cstddef>

namespace cpabe::policy {

inline constexpr std::size_t max_rows = 20'000;
inline constexpr std::size_t max_nesting = 256;
inline constexpr std::size_t max_attribute_bytes = 1'024;
inline constexpr std::size_t max_key_parts = 20'000;

}  // namespace cpabe::policy
