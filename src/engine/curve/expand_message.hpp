#pragma once

#include <string_view>

#include "base/bytes.hpp"

namespace cpabe {

enum class Sha { sha256, sha512 };

// expand_message_xmd (RFC 9380, section 5.3.1), for at most 8,160 bytes.
void expand_message(Sha sha, std::string_view message, std::string_view domain, MutableBytes out);

}  // namespace cpabe
