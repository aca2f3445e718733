// A stanza's fields as JSON, and the limits on the stanzas of one file.
#pragma once

#include "base/json.hpp"
#include "format/stanza/stanza.hpp"

namespace cpabe::format {

inline constexpr std::size_t max_stanzas = 1'000;

Json to_json(const Stanza& stanza);
Stanza read_stanza(const Json& object, ByteView body, Container container);

// Without building the matrix, which may be enormous.
std::size_t rows_of(const policy::Access& access);
std::size_t rows_of(const Stanza& stanza);

// For a reader. `rows` counts those of all the stanzas.
void add_within_limits(std::vector<Stanza>& stanzas, std::size_t& rows, Stanza stanza);
Error past_limit(const std::string& limit);

}  // namespace cpabe::format
