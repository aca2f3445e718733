#include "format/stanza/stored_stanza.hpp"

#include <set>

#include "base/text.hpp"
#include "format/stanza/identities.hpp"
#include "format/stored_values.hpp"
#include "policy/limits.hpp"

namespace cpabe::format {
namespace {

void add_terms(Json& object, const Clause& clause) {
  object["revision"] = std::to_string(clause.revision);
  object["policy"] = to_json(clause.access.policy);
  object["revoked"] = to_json(clause.access.revoked);
  object["date"] = date_to_json(clause.access.date);
}

Clause read_clause(Fields& fields) {
  Clause clause;
  fields.hex("authority", clause.authority);
  clause.revision = fields.number("revision");
  clause.access = {read_tree(fields.get("policy")), read_revoked(fields),
                   read_optional_date(fields, "date")};
  return clause;
}

std::vector<Clause> read_joint_clauses(Fields& stanza) {
  std::vector<Clause> clauses;
  std::set<std::string> labels;
  std::size_t rows = 0;
  for (const Json& object : stanza.array("clauses")) {
    Fields fields(object, "clause");
    Clause clause = read_clause(fields);
    clause.label = read_label(fields);
    fields.finish();
    if (!labels.insert(clause.label).second ||
        (!clauses.empty() && clauses.back().authority >= clause.authority)) {
      throw malformed("a stanza's clauses repeat a label, or are not in order of authority");
    }
    if ((rows += rows_of(clause.access)) > policy::max_rows)
      throw past_limit(counted(policy::max_rows, "row"));
    clauses.push_back(std::move(clause));
  }
  Digest first;
  stanza.hex("authority", first);
  if (clauses.empty() || clauses[0].authority != first) {
    throw malformed("a stanza's authority is not that of its first clause");
  }
  return clauses;
}

}  // namespace

Json to_json(const Stanza& stanza) {
  Json object = {{"authority", to_hex(stanza.clauses.at(0).authority)},
                 {"scheme", stanza.scheme},
                 {"curve", stanza.curve},
                 {"length", stanza.body.size()}};
  if (!stanza.is_joint()) {
    add_terms(object, stanza.clauses[0]);
    return object;
  }
  for (const Clause& clause : stanza.clauses) {
    Json own = {{"authority", to_hex(clause.authority)}, {"label", clause.label}};
    add_terms(own, clause);
    object["clauses"].push_back(std::move(own));
  }
  return object;
}

Stanza read_stanza(const Json& object, ByteView body, Container container) {
  Fields fields(object, "stanza");
  Stanza stanza{
      fields.text("scheme"), fields.text("curve"), {}, {body.begin(), body.end()}, container};
  const abe::Scheme* const scheme = abe::find_scheme(stanza.scheme);
  if (scheme == nullptr || find_curve(stanza.curve) == nullptr) {
    fields.hex("authority", stanza.unknown_authority);
    return stanza;
  }

  if (scheme->is_joint()) {
    stanza.clauses = read_joint_clauses(fields);
  } else {
    stanza.clauses.push_back(read_clause(fields));
  }
  fields.get("length");
  fields.optional("ext");
  fields.finish();
  if (rows_of(stanza) > policy::max_rows) throw past_limit(counted(policy::max_rows, "row"));
  if (scheme->is_identity_based() && !is_identity(stanza.clauses[0].access.whole())) {
    throw malformed("a stanza of " + stanza.scheme + " is not for one identity");
  }
  if (body.size() != body_size(stanza))
    throw malformed("a stanza's length does not fit its policy");
  return stanza;
}

std::size_t rows_of(const Stanza& stanza) {
  std::size_t rows = 0;
  for (const Clause& clause : stanza.clauses) rows += rows_of(clause.access);
  return rows;
}

std::size_t rows_of(const policy::Access& access) {
  std::size_t rows = 0;
  for_each_leaf(access.whole(), [&](const policy::Leaf& leaf) { rows += leaf.rows(); });
  return rows;
}

Error past_limit(const std::string& limit) {
  return malformed("its header is past the limit of " + limit);
}

void add_within_limits(std::vector<Stanza>& stanzas, std::size_t& rows, Stanza stanza) {
  rows += rows_of(stanza);
  if (rows > policy::max_rows) throw past_limit(counted(policy::max_rows, "row"));
  if (stanzas.size() == max_stanzas) throw past_limit(counted(max_stanzas, "stanza"));
  stanzas.push_back(std::move(stanza));
}

}  // namespace cpabe::format
