// A POSIX shell has done all that a typed path needs, and nearly any bytes make a name.
#include "platform/path.hpp"

namespace cpabe::os {

std::string with_slashes(std::string_view text) { return std::string(text); }
std::string typed_path(std::string_view text) { return std::string(text); }
std::vector<std::string> typed_paths(std::string_view text) { return {std::string(text)}; }
void require_legal_name(std::string_view /*name*/) {}

std::size_t root_size(std::string_view path) { return path.starts_with('/') ? 1 : 0; }

}  // namespace cpabe::os
