// Pinning an authority by its fingerprint.
#pragma once

#include "format/keys/parameters.hpp"

namespace cpabe::ops {

// A fingerprint or its start, as people type it. Returns the digits, or throws.
std::string read_fingerprint(std::string_view written);

// Each of `allowed` is such a text. An empty list allows any.
bool has_fingerprint(const format::Parameters& parameters, const std::vector<std::string>& allowed);
void require_fingerprint(const format::Parameters& parameters,
                         const std::vector<std::string>& allowed);

}  // namespace cpabe::ops
