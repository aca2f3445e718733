// What a file of ours is, and what it says.
#pragma once

#include "base/json.hpp"
#include "format/file_kind.hpp"
#include "format/stanza/stanza.hpp"
#include "ops/keys/sources.hpp"

namespace cpabe::ops {

struct Inspection {
  format::FileKind kind;
  Json facts;  // as cpabe-inspect(1) lists them
};

// A key is checked in full, unless it is sealed and `unseal` is not set.
Inspection inspect(const Context& context, const std::string& path, const Unseal& unseal);

Json facts_about(const format::Stanza& stanza);
// Its serial, name, attributes, issued and expires.
Json facts_about(const format::Holder& holder);

}  // namespace cpabe::ops
