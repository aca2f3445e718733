// Policies, attributes, dates and sets of serials, as JSON and in transcripts.
//
// A reader checks their form and their limits, and never simplifies or normalises them.
#pragma once

#include "base/json.hpp"
#include "base/transcript.hpp"
#include "format/file_kind.hpp"
#include "policy/tree.hpp"

namespace cpabe::format {

// {"cpabe": 1, "kind": ...}, with which every file begins.
Json document_of(FileKind kind);
// Throws for a later version or another kind.
void check_preamble(Fields& fields, FileKind kind);
// For a writer: the limit on a header or a key that this one of `size` bytes is past, or "".
std::string limit_passed_by(const Json& document, std::size_t size);
// `what` is a scheme, a curve or a cipher.
Error uses_unknown(const std::string& what, const std::string& name);

Json to_json(const policy::Node& tree);
Json to_json(const policy::Attribute& attribute);
Json to_json(const std::vector<policy::Attribute>& attributes);
Json to_json(const policy::RangeSet& serials);
Json date_to_json(std::optional<policy::Day> day);  // null for none

policy::Node read_tree(const Json& list);
policy::Attribute read_attribute(const Json& item);
std::vector<policy::Attribute> read_attributes(const Json& list);
policy::RangeSet read_serials(const Json& list);
// The field "revoked". Each range costs a row, so there can be no more of them.
policy::RangeSet read_revoked(Fields& fields);
policy::Day read_date(Fields& fields, std::string_view name);
std::optional<policy::Day> read_optional_date(Fields& fields, std::string_view name);

// Any of the above as fields of a transcript, by its JSON value and not by its text.
Transcript& absorb(Transcript& transcript, const Json& value);

}  // namespace cpabe::format
