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
Json document_of(FileKind kind, std::size_t version = format_version);
// Returns the version. Throws for one that is too late, or for another kind.
std::size_t check_preamble(Fields& fields, FileKind kind);
// Throws unless they are equal: a document is written in the lowest version that can say it.
void require_version(std::size_t stated, std::size_t needed);
// A field of an object in which unknown ones are allowed, such as "ext". Either may be null.
const Json* extension_field(const Json* object, const char* name);
// For a writer: the limit on a header or a key that this one of `size` bytes is past, or "".
std::string limit_passed_by(const Json& document, std::size_t size);
// `what` is a scheme, a curve or a cipher.
Error uses_unknown(const std::string& what, const std::string& name);

Json to_json(const policy::Node& tree);
Json to_json(const policy::Attribute& attribute);
Json to_json(const std::vector<policy::Attribute>& attributes);
Json negation_to_json(const policy::Attribute& attribute);  // "not", and then its items
Json to_json(const policy::RangeSet& serials);
Json to_json(const policy::SerialsByRevision& serials);
Json date_to_json(std::optional<policy::Day> day);  // null for none
Json lifetime_to_json(std::optional<policy::Day> days);
Json hashes_to_json(std::span<const Digest> hashes);

policy::Node read_tree(const Json& list);
policy::Attribute read_attribute(const Json& item);
std::optional<policy::Attribute> read_negation(const Json& item);  // none for another kind of item
std::vector<policy::Attribute> read_attributes(const Json& list);
policy::RangeSet read_serials(const Json& list);
policy::SerialsByRevision read_serials_by_revision(const Json& list);
// The field "revoked". Each range costs a row, so there can be no more of them.
policy::RangeSet read_revoked(Fields& fields);
std::string read_label(Fields& fields);  // an authority's
policy::Day read_date(Fields& fields, std::string_view name);
std::optional<policy::Day> read_optional_date(Fields& fields, std::string_view name);
std::optional<policy::Day> read_lifetime(Fields& fields);
std::vector<Digest> read_hashes(const Json& list, std::string_view what);

// Any of the above as fields of a transcript, by its JSON value and not by its text.
Transcript& absorb(Transcript& transcript, const Json& value);

}  // namespace cpabe::format
