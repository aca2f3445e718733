#include "format/keys/public_key.hpp"

#include "base/base64.hpp"
#include "format/keys/signature.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

Digest signed_digest(Json document) {
  document.erase("signature");
  Transcript transcript("public-key");
  return absorb(transcript, document).digest();
}

Json retired_to_json(const policy::RetiredSerials& retired) {
  Json list = Json::array();
  for (const auto& [last_day, serials] : retired.by_last_day()) {
    list.push_back(Json::array({date_to_json(last_day), to_json(serials)}));
  }
  return list;
}

void read_lifetime_and_retired(Fields& fields, PublishedState& state) {
  state.lifetime = read_lifetime(fields);
  policy::RetiredSerials::ByLastDay groups;
  for (const Json& item : fields.array("retired")) {
    const auto last_day = as_array(item, "retired").size() == 2
                              ? policy::parse_stored_date(as_text(item[0], "retired"))
                              : std::nullopt;
    if (!last_day || (!groups.empty() && *last_day <= groups.rbegin()->first)) {
      throw malformed("its retired serials are not in order of their last days");
    }
    if (*last_day >= state.date) throw malformed("it retires a serial that has not expired");
    groups[*last_day] = read_serials(item[1]);
  }
  if (state.lifetime ? !state.expiry : !groups.empty()) {
    throw malformed("it has a lifetime without expiry, or retired serials without a lifetime");
  }
  state.retired = policy::RetiredSerials(std::move(groups));
  state.unlisted = state.retired.all().without(state.revoked);
  state.revoked.insert(state.unlisted);
}

Json mark_to_json(const LedgerMark& mark) {
  Json extension = {{"heads", hashes_to_json(mark.heads)}};
  if (mark.cause.by_sync) extension["sync"] = true;
  if (!mark.cause.swept.empty()) extension["swept"] = to_json(mark.cause.swept);
  return extension;
}

std::optional<LedgerMark> read_mark(const Json* extension) {
  const Json* const heads = extension_field(extension, "heads");
  if (heads == nullptr) return std::nullopt;
  const Json *const sync = extension_field(extension, "sync"), *const swept = extension_field(
                                                                   extension, "swept");
  return LedgerMark{read_hashes(*heads, "heads"),
                    {sync != nullptr && *sync == true,
                     swept != nullptr ? read_serials(*swept) : policy::RangeSet()}};
}

}  // namespace

void PublishedState::retire(policy::RetiredSerials serials) {
  retired = std::move(serials);
  unlisted = revoked.without(policy::cheapest_to_list(revoked, retired.all()));
}

bool PublishedState::tighten_by(const PublishedState& other) {
  const bool tighter = !other.revoked.without(revoked).empty() || (other.expiry && !expiry) ||
                       !other.revoked_signers.without(revoked_signers).empty();
  revoked_signers.insert(other.revoked_signers);
  revoked.insert(other.revoked);
  retired = retired.only(other.retired.all());
  unlisted = unlisted.common_with(other.unlisted);
  expiry = expiry || other.expiry;
  date = std::max(date, other.date);
  revision = std::max(revision, other.revision);
  return tighter;
}

policy::Access PublishedState::access_for(policy::Node policy, const Clock& clock) const {
  std::optional<policy::Day> day;
  // Retirement rests on this: no file is dated before the public key.
  if (expiry) day = std::max(policy::today(clock), date);
  return {std::move(policy), listed(), day, retired, restored};
}

void PublishedState::add_to(Json& document) const {
  document["revision"] = std::to_string(revision);
  document["date"] = date_to_json(date);
  document["valid_until"] = date_to_json(valid_until);
  document["expiry"] = expiry;
  document["revoked"] = to_json(listed());
}

PublishedState PublishedState::read(Fields& fields) {
  return {fields.number("revision"),
          read_date(fields, "date"),
          read_optional_date(fields, "valid_until"),
          fields.boolean("expiry"),
          read_revoked(fields),
          {}};
}

std::array<std::uint8_t, 32> signing_key_from(const Secret& seed) {
  return Signer(seed).verifying_key();
}

std::string write_public_key(const PublicKey& key, const Secret& signing_seed) {
  const StackWiper wiper;
  const PublishedState& state = key.state;
  Json document = document_of(FileKind::public_key, key.version());
  key.parameters.add_to(document);
  state.add_to(document);
  document["declared"] = to_json(state.declared);
  if (key.version() >= 2) {
    document["lifetime"] = lifetime_to_json(state.lifetime);
    document["retired"] = retired_to_json(state.retired);
  }
  if (!state.revoked_signers.empty()) document["revoked_signers"] = to_json(state.revoked_signers);
  if (key.ledger) document["ext"] = mark_to_json(*key.ledger);
  if (!state.restored.groups().empty()) document["ext"]["restored"] = to_json(state.restored);

  const Signature signature = Signer(signing_seed).sign(signed_digest(document));
  document["signature"] = to_base64(signature);
  std::string text = to_document(document);
  if (const std::string limit = limit_passed_by(document, text.size()); !limit.empty()) {
    throw Error(Reason::invalid, "the public key would be past the limit of " + limit,
                "declare fewer attributes; 'name = *' stands for all of a name's values");
  }
  return text;
}

PublicKey read_public_key(std::string_view text) {
  const Json document = parse_json(text);
  Fields fields(document, "the key");
  const std::size_t version = check_preamble(fields, FileKind::public_key);
  PublicKey key{Parameters::read(fields), PublishedState::read(fields)};
  key.state.declared = read_declarations(fields.get("declared"));
  if (version >= 2) read_lifetime_and_retired(fields, key.state);
  if (const Json* const signers = version >= 2 ? fields.optional("revoked_signers") : nullptr) {
    key.state.revoked_signers = read_serials(*signers);
  }
  require_version(version, key.version());
  Signature signature;
  fields.base64("signature", signature);
  const Json* const extension = fields.optional("ext");
  key.ledger = read_mark(extension);
  fields.finish();

  if (!verifies(signature, signed_digest(document), key.parameters.signing_key)) {
    throw Error(Reason::damaged, "its signature does not verify: it was edited or damaged",
                "get public.json from the authority again; only its commands can change it");
  }
  if (const Json* const restored = extension_field(extension, "restored")) {
    key.state.restored = read_serials_by_revision(*restored);
  }
  return key;
}

}  // namespace cpabe::format
