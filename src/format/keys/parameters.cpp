#include "format/keys/parameters.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

Json fields_of(const Parameters& parameters) {
  Json fields = {{"scheme", parameters.scheme->name()},
                 {"curve", parameters.curve->name},
                 {"case_sensitive", parameters.letter_case == policy::Case::sensitive},
                 {"parameters", to_base64(parameters.elements)},
                 {"signing_key", to_base64(parameters.signing_key)}};
  if (parameters.scheme->is_joint()) fields["label"] = parameters.label;
  return fields;
}

}  // namespace

Digest Parameters::id() const {
  Transcript transcript("authority");
  return absorb(transcript, fields_of(*this)).digest();
}

std::string Parameters::fingerprint() const { return to_hex(id()); }

abe::Material Parameters::material() const {
  return abe::split(engine(), scheme->parameters_shape(), elements);
}

abe::Material Parameters::checked_material() const {
  abe::Material bases = material();
  if (!abe::has_only_generators(bases).reveal()) {
    throw malformed("the authority's parameters are not elements of their groups");
  }
  return bases;
}

std::unique_ptr<abe::Kem> Parameters::bind() const { return bind(checked_material()); }
std::unique_ptr<abe::Kem> Parameters::bind_to_open() const { return bind(material()); }

std::unique_ptr<abe::Kem> Parameters::bind(abe::Material bases) const {
  if (!scheme->is_joint()) return scheme->bind(*curve, std::move(bases));
  return scheme->bind_for(*curve, std::move(bases), id());
}

void Parameters::add_to(Json& document) const {
  document["fingerprint"] = fingerprint();
  document["authority"] = fields_of(*this);
}

Parameters Parameters::read(Fields& document) {
  Fields fields(document.get("authority"), "authority");
  Parameters read;
  read.scheme = abe::find_scheme(fields.text("scheme"));
  if (read.scheme == nullptr) throw uses_unknown("scheme", fields.text("scheme"));
  read.curve = find_curve(fields.text("curve"));
  if (read.curve == nullptr) throw uses_unknown("curve", fields.text("curve"));
  if (fields.boolean("case_sensitive")) read.letter_case = policy::Case::sensitive;
  read.elements = fields.base64("parameters",
                                abe::encoded_size(read.engine(), read.scheme->parameters_shape()));
  fields.base64("signing_key", read.signing_key);
  if (read.scheme->is_joint()) read.label = read_label(fields);
  fields.finish();
  if (document.text("fingerprint") != read.fingerprint()) {
    throw malformed("its fingerprint is not that of its authority, so one of them was edited");
  }
  return read;
}

}  // namespace cpabe::format
