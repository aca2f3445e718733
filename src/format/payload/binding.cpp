#include "format/payload/binding.hpp"

#include "base/choice.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {

std::string_view name_of(Holds holds) {
  constexpr std::array names = {"contents", "data-key", "vault-part"};
  return names.at(static_cast<std::size_t>(holds));
}

Holds holds_named(const std::string& name) {
  for (const Holds holds : {Holds::data_key, Holds::vault_part}) {
    if (name == name_of(holds)) return holds;
  }
  throw uses_unknown("kind of contents", name);
}

Transcript& Binding::add_to(Transcript& transcript) const {
  if (holds == Holds::contents && !context) return transcript;
  return transcript.text(name_of(holds)).number(context ? 1 : 0).text(context.value_or(""));
}

ContextTag tag_of_context(const Secret& file_key, std::string_view context) {
  ContextTag tag;
  Transcript("context-tag", tag.size()).bytes(file_key).text(context).finish(tag);
  mark_public(tag);
  return tag;
}

}  // namespace cpabe::format
