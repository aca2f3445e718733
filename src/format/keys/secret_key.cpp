#include "format/keys/secret_key.hpp"

#include <stdexcept>

#include "base/text.hpp"
#include "format/keys/secret_document.hpp"
#include "format/stored_values.hpp"
#include "policy/doubts.hpp"

namespace cpabe::format {
namespace {

abe::Shape shape_of(const SecretKey& key) {
  const abe::Scheme& scheme = *key.parameters.scheme;
  return key.holder ? scheme.key_shape(key.labels().size()) : scheme.master_shape();
}

Json clear_fields(const SecretKey& key) {
  Json document =
      document_of(key.holder ? FileKind::user_key : FileKind::master_key, key.version());
  if (key.holder) {
    key.holder->add_to(document);
    document["delegated"] = key.delegated;
  }
  key.parameters.add_to(document);
  document["protection"] = protection_to_json(key.protection);
  if (!key.extension.empty()) document["ext"] = parse_json(key.extension);
  return document;
}

}  // namespace

void Holder::add_to(Json& object) const {
  object["serial"] = std::to_string(credentials.serial);
  object["name"] = name ? Json(*name) : Json();
  object["attributes"] = to_json(credentials.attributes);
  object["issued"] = date_to_json(issued);
  object["expires"] = date_to_json(expires());
  if (!person.empty()) object["person"] = person;
  if (!credentials.lacks.empty()) object["lacks"] = to_json(credentials.lacks);
}

Holder Holder::read(Fields& fields) {
  Holder holder;
  if (const Json* const given = fields.nullable("name")) holder.name = as_text(*given, "name");
  holder.credentials = {read_attributes(fields.get("attributes")), fields.number("serial"),
                        read_optional_date(fields, "expires").value_or(policy::last_day)};
  holder.issued = read_date(fields, "issued");
  if (holder.credentials.serial == 0) throw malformed("its serial is 0");
  if (const Json* const person = fields.optional("person")) {
    holder.person = as_text(*person, "person");
    if (holder.person.empty() || holder.person.size() > max_person_bytes) {
      throw malformed("its person's id is empty or too long");
    }
  }
  if (const Json* const lacks = fields.optional("lacks")) {
    holder.credentials.lacks = read_attributes(*lacks);
    if (holder.credentials.lacks.empty()) throw malformed("its 'lacks' is empty");
  }
  return holder;
}

std::string read_person_id(std::string_view written) {
  std::string id =
      policy::normalise(written.substr(0, 16 * max_person_bytes), policy::Case::folded);
  if (id.empty() || id.size() > max_person_bytes || written.size() > 16 * max_person_bytes) {
    throw Error(Reason::invalid,
                "a person's id must have 1 to " + counted(max_person_bytes, "byte"),
                "use an id that all the authorities share, such as an ORCID or an e-mail address");
  }
  // Everybody who was given such an id could pool their keys.
  constexpr std::array<std::string_view, 7> blanks = {"null", "none", "nil", "undefined",
                                                      "nan",  "n/a",  "-"};
  const bool is_rounded = id.find("e+") != id.npos && policy::resembles_quantity(id);
  if (is_rounded || std::ranges::count(blanks, id) != 0 ||
      policy::doubt_about({id}) == policy::Doubt::placeholder) {
    throw Error(Reason::invalid,
                in_quotes(written) + " is what a spreadsheet or a script writes in place of an id",
                "look up the person's id; in a spreadsheet, keep the column as text");
  }
  return id;
}

void require_person_if_joint(const abe::Scheme& scheme, bool has_person) {
  if (scheme.is_joint() == has_person) return;
  throw has_person
      ? Error(Reason::person_not_wanted,
              "only the scheme joint binds a key to a person, and this authority's is " +
                  std::string(scheme.name()))
      : Error(Reason::person_needed, "under the scheme joint, each key needs its person's id");
}

void SecretKey::protect(const Passphrase& passphrase) {
  protect_secret(*this, passphrase, clear_fields);
}

bool SecretKey::unlock(const Passphrase& passphrase) {
  return unlock_secret(*this, passphrase, clear_fields);
}

std::vector<std::string> SecretKey::labels() const {
  return holder ? parameters.scheme->labels_of(holder->credentials) : std::vector<std::string>();
}

abe::Material SecretKey::material() const {
  if (protection) throw std::logic_error("the key is still locked");
  const std::size_t size = secret.size() - (holder ? 0 : sizeof(Secret));
  return abe::split(parameters.engine(), shape_of(*this), ByteView(secret).first(size));
}

Secret SecretKey::signing_seed() const {
  if (protection || holder) throw std::logic_error("not an open master key");
  Secret seed;
  std::copy_n(ByteView(secret).last(seed.size()).begin(), seed.size(), seed.begin());
  return seed;
}

SecretBytes write_secret_key(const SecretKey& key) {
  Json document = clear_fields(key);
  SecretBytes text = write_secret_document(document, key.secret);
  if (const std::string limit = limit_passed_by(document, text.size()); !limit.empty()) {
    throw Error(Reason::invalid, "the key would be past the limit of " + limit,
                "give it fewer or shorter attributes");
  }
  return text;
}

SecretKey read_secret_key(std::string_view text) {
  SecretDocument stored(text);
  const Json& document = stored.json;
  Fields fields(document, "the key");
  const bool master =
      document.contains("kind") && document["kind"] == kind_field(FileKind::master_key);
  const std::size_t version =
      check_preamble(fields, master ? FileKind::master_key : FileKind::user_key);
  SecretKey key{Parameters::read(fields), std::nullopt};
  if (!master) {
    key.holder = Holder::read(fields);
    key.delegated = fields.boolean("delegated");
    const abe::Scheme& scheme = *key.parameters.scheme;
    if (scheme.is_joint() == key.holder->person.empty() ||
        (scheme.is_identity_based() && !key.holder->credentials.lacks.empty())) {
      throw malformed("its fields do not fit its scheme");
    }
  }
  require_version(version, key.version());
  key.protection = read_protection(fields);
  if (const Json* const extension = fields.optional("ext")) key.extension = to_line(*extension);
  key.secret = stored.finish(fields);

  std::size_t size = (master ? sizeof(Secret) : 0) + (key.protection ? Protection::overhead : 0);
  try {
    size += abe::encoded_size(key.parameters.engine(), shape_of(key));
  } catch (const Error& error) {
    throw error.reason() == Reason::invalid ? malformed(error.what()) : error;
  }
  if (key.secret.size() != size)
    throw malformed("its secret has the wrong size for its attributes");
  return key;
}

}  // namespace cpabe::format
