// Pinning an authority by its fingerprint.
#pragma once

#include "format/keys/parameters.hpp"

namespace cpabe::ops {

// Each of `allowed` is a fingerprint or its start, as people type it. An empty list allows any.
void require_fingerprint(const format::Parameters& parameters,
                         const std::vector<std::string>& allowed);

}  // namespace cpabe::ops
