// Stanzas of a single authority, for tests and benchmarks.
#pragma once

#include "format/stanza/unwrapping.hpp"

namespace cpabe::testing {

inline format::Stanza blank_stanza(const format::Parameters& parameters, policy::Access access) {
  return format::Stanza::blank(parameters, {format::Clause::of(parameters, 1, std::move(access))});
}

inline void fill(format::Wrapper& wrapper, format::Stanza& stanza, const Secret& file_key) {
  wrap(stanza, std::array{&wrapper}, file_key);
}

inline std::optional<Secret> open_with(const format::Stanza& stanza, const format::ClauseKey& key) {
  const auto unwrapped = unwrap(stanza, {&key, 1});
  return unwrapped ? std::optional(unwrapped->file_key) : std::nullopt;
}

}  // namespace cpabe::testing
