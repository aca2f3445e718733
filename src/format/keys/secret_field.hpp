// Carries a key file's "secret" past the JSON library, whose lexer branches on each character and
// leaves unwiped copies.
#pragma once

#include "base/bytes.hpp"

namespace cpabe::format {

struct SplitDocument {
  std::string json;  // with "secret": ""
  SecretBytes secret;
};

SplitDocument take_secret_out(std::string_view text);
SecretBytes put_secret_in(const SplitDocument& document);

}  // namespace cpabe::format
