// What the maker of a hostile file can put right, so that its reader gets past those checks.
#pragma once

#include "base/json.hpp"
#include "base/transcript.hpp"

namespace cpabe::fuzz {

Digest hash_of(const char* label, const Json& value);

// Gives the document an authority whose signing seed is all zeros. Returns that authority's id.
Digest take_over_authority(Json& document);
void sign(Json& document, const Digest& digest);
void mend_checksum(Json& document);

// What is not base64 counts as empty.
SecretBytes decoded(const Json& text);

}  // namespace cpabe::fuzz
