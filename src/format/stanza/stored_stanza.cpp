#include "format/stanza/stored_stanza.hpp"

#include "base/text.hpp"
#include "format/stanza/identities.hpp"
#include "format/stored_values.hpp"
#include "policy/limits.hpp"

namespace cpabe::format {

Json to_json(const Stanza& stanza) {
  const policy::Access& access = stanza.access.value();
  return {{"authority", to_hex(stanza.authority)},
          {"scheme", stanza.scheme},
          {"curve", stanza.curve},
          {"length", stanza.body.size()},
          {"revision", std::to_string(stanza.revision)},
          {"policy", to_json(access.policy)},
          {"revoked", to_json(access.revoked)},
          {"date", date_to_json(access.date)}};
}

Stanza read_stanza(const Json& object, ByteView body, Container container) {
  Fields fields(object, "stanza");
  Stanza stanza{
      {},       fields.text("scheme"), fields.text("curve"), 0, {}, {body.begin(), body.end()},
      container};
  fields.hex("authority", stanza.authority);
  const abe::Scheme* const scheme = abe::find_scheme(stanza.scheme);
  const CurveInfo* const curve = find_curve(stanza.curve);
  if (scheme == nullptr || curve == nullptr) return stanza;

  stanza.revision = fields.number("revision");
  stanza.access = {read_tree(fields.get("policy")), read_revoked(fields),
                   read_optional_date(fields, "date")};
  fields.get("length");
  fields.optional("ext");
  fields.finish();
  if (rows_of(*stanza.access) > policy::max_rows) {
    throw past_limit(counted(policy::max_rows, "row"));
  }
  if (scheme->is_identity_based() && !is_identity(stanza.access->whole())) {
    throw malformed("a stanza of " + stanza.scheme + " is not for one identity");
  }
  if (body.size() != body_size(*scheme, *curve, policy::Lsss(stanza.access->whole()), container)) {
    throw malformed("a stanza's length does not fit its policy");
  }
  return stanza;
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
  rows += stanza.access ? rows_of(*stanza.access) : 0;
  if (rows > policy::max_rows) throw past_limit(counted(policy::max_rows, "row"));
  if (stanzas.size() == max_stanzas) throw past_limit(counted(max_stanzas, "stanza"));
  stanzas.push_back(std::move(stanza));
}

}  // namespace cpabe::format
