#include "core/inspect.hpp"

#include "base/text.hpp"
#include "format/age/age_header.hpp"
#include "format/age/forms.hpp"
#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/keys/sealed_key.hpp"
#include "format/legacy/file.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "format/stored_values.hpp"

namespace cpabe::ops {
namespace {

using format::FileKind;

Json about(const format::Parameters& parameters) {
  Json facts = {{"fingerprint", parameters.fingerprint()},
                {"scheme", parameters.scheme->name()},
                {"curve", parameters.curve->name},
                {"case_sensitive", parameters.letter_case == policy::Case::sensitive}};
  if (!parameters.label.empty()) facts["label"] = parameters.label;
  return facts;
}

Json about(const format::PublicKey& key, const Clock& clock) {
  key.parameters.require_sound();
  const format::PublishedState& state = key.state;
  Json facts = about(key.parameters);
  facts.update({{"revision", std::to_string(state.revision)},
                {"date", format::date_to_json(state.date)},
                {"valid_until", format::date_to_json(state.valid_until)},
                {"stale", state.is_stale(clock)},
                {"expiry", state.expiry},
                {"revoked", format::to_json(state.listed())},
                {"revocation_rows", policy::rows_for_revoking(state.listed())},
                {"declared", to_strings(state.declared, false)},
                {"negatable", to_strings(state.declared, true)},
                {"lifetime", format::lifetime_to_json(state.lifetime)},
                {"retired", format::to_json(state.retired.all())},
                {"revoked_signers", format::to_json(state.revoked_signers)}});
  return facts;
}

Json about(format::CiphertextReader& reader) {
  const format::Header& header = reader.header().contents();
  const format::PayloadFormat& form = header.payload;
  const std::uint64_t statement =
      form.is_signed ? format::SignedStatement::stored_size_in(reader.payload()) : 0;
  const std::uint64_t payload = reader.payload().skip(format::Extent::to_the_end);
  const auto content = format::content_size(payload - std::min(payload, statement),
                                            format::chunk_overhead(form.is_signed, form.padded));
  if (!content) {
    throw Error(Reason::damaged, "cut short: it ends inside its payload",
                "copy it again, or restore it from a backup");
  }
  Json facts = {{"armored", reader.is_armored()},
                {"cipher", format::cipher_name},
                {"compression", header.payload.compression_name()},
                {"signed", form.is_signed},
                {"padded", form.padded},
                {"header_bytes", reader.header().size()},
                {"payload_bytes", payload},
                {"plaintext_bytes", form.compressed || form.padded ? Json() : Json(*content)}};
  if (form.version() >= 3) {
    facts.update({{"holds", name_of(form.holds)}, {"context", form.context_tag.has_value()}});
  }
  facts["stanzas"] = Json::array();
  for (const format::Stanza& stanza : header.stanzas)
    facts["stanzas"].push_back(facts_about(stanza));
  return facts;
}

Json about(format::SecretKey key, const std::string& name, const AskPassphrase& ask) {
  Json facts = key.holder ? facts_about(*key.holder) : Json::object();
  if (key.holder) facts.update({{"delegated", key.delegated}, {"parts", key.labels().size()}});
  facts.update(about(key.parameters));
  facts["protected"] = key.protection.has_value();
  if (ask) unlock_by(ask, key, name);
  if (!key.protection) check_in_full(key);
  facts["verified"] = !key.protection;
  return facts;
}

Json about(format::SigningKey key, const std::string& name, const AskPassphrase& ask) {
  Json facts = facts_about(key.certificate.holder);
  facts.update(about(key.parameters));
  facts["protected"] = key.protection.has_value();
  if (ask) unlock_by(ask, key, name);
  if (!key.protection) key.signer();  // throws if the secret is another's
  facts["verified"] = !key.protection;
  return facts;
}

Json about(const format::Request& request) {
  return {{"request", request.text()}, {"check_code", request.check_code()}};
}

Json about(const format::RequestKey& key) {
  Json facts = about(key.request);
  facts["protected"] = key.protection.has_value();
  return facts;
}

Json about(const format::SealedKey& sealed) {
  Json facts = about(sealed.request);
  facts["serial"] = std::to_string(sealed.serial);
  facts["expires"] =
      sealed.expires == policy::last_day ? Json() : format::date_to_json(sealed.expires);
  facts.update(about(sealed.parameters));
  return facts;
}

Json about(format::Share share, const std::string& name, const AskPassphrase& ask) {
  Json facts = {{"number", share.number},
                {"threshold", share.set.threshold},
                {"shares", share.set.hashes.size()},
                {"set", to_hex(share.set.id)}};
  facts.update(about(share.set.parameters));
  facts["protected"] = share.protection.has_value();
  if (ask) unlock_by(ask, share, name);
  facts["verified"] = !share.protection;
  return facts;
}

Json about(const format::AgeHeader& header) {
  Json facts = {{"armored", header.armored},
                {"header_bytes", header.size},
                {"other_stanzas", header.other_types},
                {"stanzas", Json::array()}};
  for (const format::Stanza& stanza : header.stanzas)
    facts["stanzas"].push_back(facts_about(stanza));
  return facts;
}

Json about(const format::Clause& clause) {
  return {{"policy", to_string(clause.access.policy)},
          {"rows", format::rows_of(clause.access)},
          {"revision", std::to_string(clause.revision)},
          {"revoked", format::to_json(clause.access.revoked)},
          {"date", format::date_to_json(clause.access.date)}};
}

Json about_old_file(FileKind kind, io::Lookahead& source) {
  namespace legacy = format::legacy;
  Json facts = {{"scheme", "bsw"}, {"curve", "type-a"}};
  if (kind == FileKind::classic_ciphertext) {
    const auto file = legacy::Outline::read(source);
    facts.update({{"authenticated", false},
                  {"plaintext_bytes", file.contents_size},
                  {"policy", to_string(file.capsule.claimed_policy())},
                  {"rows", file.capsule.leaves()}});
  } else if (kind == FileKind::classic_user_key) {
    const legacy::Key key = legacy::read_user_key(format::peek_old_key(source));
    Strings attributes = key.attributes();
    for (std::string& attribute : attributes) attribute = printable(attribute);
    facts.update({{"attributes", attributes}, {"parts", key.names.size()}});
  } else if (kind == FileKind::classic_master_key) {
    legacy::read_master_key(format::peek_old_key(source));
  } else {
    legacy::check_public_key(format::peek_old_key(source));
  }
  return facts;
}

std::string kind_in_json(FileKind kind) {
  switch (kind) {
    case FileKind::age_file:
      return "age-file";
    case FileKind::classic_public_key:
      return "old-public-key";
    case FileKind::classic_master_key:
      return "old-master-key";
    case FileKind::classic_user_key:
      return "old-user-key";
    case FileKind::classic_ciphertext:
      return "old-ciphertext";
    default:
      return std::string(kind_field(kind));
  }
}

Inspection inspect_document(const Context& context, io::Lookahead& source,
                            const format::Document& document, const std::string& name,
                            const AskPassphrase& ask) {
  const FileKind kind = document.kind;
  const std::string_view text = text_of(document.text);
  if (kind == FileKind::age_file) {
    throw Error(Reason::invalid, "holds identities for age, and is not an encrypted file",
                "name the key that the identity was made from");
  }
  if (kind == FileKind::ledger) return {kind, {}};
  if (kind == FileKind::public_key) {
    const format::PublicKey key = format::read_public_key(text);
    return {kind, about(key, context.clock), key.version()};
  }
  if (kind == FileKind::master_key || kind == FileKind::user_key) {
    const format::SecretKey key = format::read_secret_key(text);
    return {kind, about(key, name, ask), key.version()};
  }
  if (kind == FileKind::signing_key) {
    return {kind, about(format::read_signing_key(text), name, ask), 2};
  }
  if (kind == FileKind::sealed_key) return {kind, about(format::read_sealed_key(text))};
  if (kind == FileKind::request_key) return {kind, about(format::read_request_key(text))};
  if (kind == FileKind::share) return {kind, about(format::read_share(text), name, ask)};
  if (kind == FileKind::request || (kind == FileKind::unknown && format::Request::is_in(text))) {
    return {FileKind::request, about(format::Request::find_in(text))};
  }
  if (kind == FileKind::vault_revision)
    throw Error(Reason::invalid, "is a revision of a vault", "name the vault's directory");
  if (kind == FileKind::damaged)
    throw malformed("it begins like a cpabe file, but does not say of which kind");
  if (!is_ciphertext(kind))
    throw wrong_kind(kind, "a cpabe file", "name an encrypted file, a key or a ledger");
  format::CiphertextReader reader(source);
  return {kind, about(reader), reader.header().version()};
}

void list_nodes(const policy::Node& node, const policy::Holdings* holdings, std::size_t depth,
                Json& list) {
  Json item = {{"depth", depth}};
  if (node.gate == policy::Gate::none) {
    item.update({{"condition", to_string(node.leaf)}, {"rows", node.leaf.rows()}});
  } else {
    item.update({{"gate", node.gate == policy::Gate::all   ? "and"
                          : node.gate == policy::Gate::any ? "or"
                                                           : "of"},
                 {"threshold", node.threshold},
                 {"children", node.children.size()}});
  }
  if (holdings != nullptr) item["met"] = holdings->satisfies(node);
  list.push_back(std::move(item));
  for (const policy::Node& child : node.children) list_nodes(child, holdings, depth + 1, list);
}

}  // namespace

Json Inspection::with_kind() const {
  Json all = {{"kind", kind_in_json(kind)}, {"format", version}};
  all.update(facts);
  return all;
}

Inspection inspect_request(std::string_view text) {
  return {FileKind::request, about(format::Request::parse(text))};
}

std::vector<Inspection> inspect_stream(const Context& context, io::Lookahead& source,
                                       const std::string& name, const AskPassphrase& ask) {
  const UseThreads use(context.threads);
  if (const auto header = format::peek_age_header(source)) {
    return {{FileKind::age_file, about(*header)}};
  }
  const FileKind old_kind = format::old_kind_of(source.peek(format::identifying_bytes));
  if (old_kind != FileKind::unknown) return {{old_kind, about_old_file(old_kind, source), 0}};
  const format::Document document = format::read_document(source);
  std::vector<Inspection> found;
  if (document.kind == FileKind::age_recipient) {
    for (const std::string_view line : split(text_of(document.text), '\n')) {
      if (!trimmed(line).starts_with(format::age_recipient_start)) continue;
      found.push_back(inspect_age_recipient(context, trimmed(line)));
    }
  }
  if (found.empty()) found.push_back(inspect_document(context, source, document, name, ask));
  return found;
}

Inspection inspect_age_recipient(const Context& context, std::string_view text) {
  const auto recipient = format::read_any_age_recipient(text);
  Json facts;
  if (const auto* const follower = std::get_if<format::AgeFollower>(&recipient)) {
    facts = {{"policy", to_string(follower->policy)},
             {"follows", follower->path},
             {"fingerprint", to_hex(follower->fingerprint)}};
  } else {
    const auto& copy = std::get<format::AgeRecipient>(recipient);
    facts = {{"policy", to_string(copy.policy)}, {"follows", nullptr}};
    facts.update(about(copy.key, context.clock));
    for (const char* const uncopied :
         {"declared", "negatable", "lifetime", "retired", "revoked_signers"})
      facts.erase(uncopied);
  }
  return {FileKind::age_recipient, std::move(facts)};
}

Json facts_about(const format::Stanza& stanza) {
  Json facts = {{"fingerprint", to_hex(stanza.authorities()[0])},
                {"scheme", stanza.scheme},
                {"curve", stanza.curve},
                {"supported", stanza.is_known()}};
  if (stanza.clauses.size() == 1) facts.update(about(stanza.clauses[0]));
  if (!stanza.is_joint()) return facts;
  if (stanza.clauses.size() > 1) facts.erase("fingerprint");
  facts.update({{"policy", to_string(stanza.policy())}, {"rows", rows_of(stanza)}});
  for (const format::Clause& clause : stanza.clauses) {
    Json own = {{"label", clause.label}, {"fingerprint", to_hex(clause.authority)}};
    own.update(about(clause));
    facts["clauses"].push_back(std::move(own));
  }
  return facts;
}

Json facts_about(const SignerReport& signer) {
  Json object = {{"verified", signer.verified}};
  object.update(facts_about(signer.holder));
  object.update({{"fingerprint", to_hex(signer.authority)},
                 {"time", signer.time},
                 {"same_policies", signer.same_policies},
                 {"lapsed", signer.verified ? Json(signer.lapse.has_value()) : Json()}});
  return object;
}

Json facts_about(const format::Holder& holder) {
  Json facts;
  holder.add_to(facts);
  facts["attributes"] = policy::to_strings(holder.credentials.attributes);
  if (!holder.credentials.lacks.empty())
    facts["lacks"] = policy::to_strings(holder.credentials.lacks);
  return facts;
}

Json tree_json(const policy::Node& tree, const policy::Holdings* holdings) {
  Json list = Json::array();
  list_nodes(tree, holdings, 0, list);
  return list;
}

}  // namespace cpabe::ops
