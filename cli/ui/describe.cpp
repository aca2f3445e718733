#include "cli/ui/describe.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

std::string scheme_names() {
  Strings names;
  for (const abe::Scheme* scheme : abe::all_schemes()) names.emplace_back(scheme->name());
  return joined(names, ", ");
}

std::string curve_names() {
  Strings names;
  for (const CurveInfo& curve : all_curves()) names.emplace_back(curve.name);
  return joined(names, ", ");
}

}  // namespace

Json holder_json(const format::Holder& holder, std::optional<bool> revoked) {
  Json object;
  holder.add_to(object);
  object["attributes"] = policy::to_strings(holder.credentials.attributes);
  if (revoked) object["revoked"] = *revoked;
  return object;
}

std::string key_in_words(const format::Holder& holder) {
  return "key " + std::to_string(holder.credentials.serial) +
         (holder.name ? " (" + printable(*holder.name) + ")" : "");
}

// In ASCII, so that no name can hold a control for the terminal.
void print_line(const Json& object) {
  print(object.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n");
}

const abe::Scheme& choose_scheme(const MaybeString& name) {
  if (!name) return *abe::all_schemes().front();
  if (const abe::Scheme* const scheme = abe::find_scheme(ascii_lower(*name))) return *scheme;
  throw usage_error("there is no scheme " + in_quotes(*name), "choose one of: " + scheme_names());
}

const CurveInfo& choose_curve(const MaybeString& name) {
  if (!name) return all_curves().front();
  if (const CurveInfo* const curve = find_curve(ascii_lower(*name))) return *curve;
  throw usage_error("there is no curve " + in_quotes(*name), "choose one of: " + curve_names());
}

void declare_scheme_and_curve(Options& options, MaybeString& scheme, MaybeString& curve) {
  options.value("--scheme", "SCHEME", scheme, scheme_names() + "; the first by default");
  options.value("--curve", "CURVE", curve, curve_names() + "; the first by default");
}

std::vector<policy::Attribute> read_attributes(const Strings& arguments,
                                               const policy::Reading& reading) {
  std::vector<policy::Attribute> attributes;
  for (const std::string& argument : arguments) {
    attributes.push_back(concerning("attribute " + in_quotes(argument),
                                    [&] { return policy::parse_attribute(argument, reading); }));
  }
  remove_repeats(attributes);
  return attributes;
}

}  // namespace cpabe::cli
