// What a payload is bound to besides its file key: the kind of thing that it holds, and a context.
#pragma once

#include <optional>
#include <string>

#include "base/transcript.hpp"

namespace cpabe::format {

enum class Holds { contents, data_key, vault_part };

std::string_view name_of(Holds holds);  // as a header spells it
Holds holds_named(const std::string& name);

struct Binding {
  Holds holds = Holds::contents;
  // Any bytes, such as a row's id. They are not stored, and an empty context differs from none.
  std::optional<std::string> context = {};

  // Adds nothing for plain contents, so that the formats before version 3 hash as they did.
  Transcript& add_to(Transcript& transcript) const;
};

// In a header, it tells a wrong context from damage. Only the file key can test a guess against it.
using ContextTag = std::array<std::uint8_t, 16>;
ContextTag tag_of_context(const Secret& file_key, std::string_view context);

}  // namespace cpabe::format
