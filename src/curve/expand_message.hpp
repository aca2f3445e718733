#pragma once

#include <string_view>

#include "base/bytes.hpp"

namespace cpabe {

// expand_message_xmd with SHA-256 (RFC 9380, section 5.3.1), for at most 8,160 bytes.
void expand_message(std::string_view message, std::string_view domain, MutableBytes out);

}  // namespace cpabe
