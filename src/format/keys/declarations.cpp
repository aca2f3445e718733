#include "format/keys/declarations.hpp"

#include "base/text.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

bool allows(const Declarations& declared, const policy::Leaf& leaf) {
  if (leaf.kind != policy::Kind::flag && declared.contains({{leaf.name}, true})) return true;
  const auto first = declared.lower_bound({{leaf.name, {leaf.kind, leaf.text, leaf.range.low}}});
  return first != declared.end() && !first->any_value && leaf.is_met_by(first->attribute);
}

std::string nearest(const Declarations& declared, const policy::Leaf& leaf) {
  constexpr std::size_t most_compared = 200;  // characters
  const std::string wanted = to_string(leaf).substr(0, most_compared);
  std::string best;
  std::size_t least = std::string::npos;
  for (const Declaration& declaration : declared) {
    policy::Leaf renamed = leaf;
    renamed.name = declaration.attribute.name;
    const bool takes_value = declaration.any_value && leaf.kind != policy::Kind::flag;
    const std::string candidate = takes_value ? to_string(renamed) : to_string(declaration);
    const std::size_t distance = policy::edit_distance(wanted, candidate.substr(0, most_compared));
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace

Declaration Declaration::parse(std::string_view text, const policy::Reading& reading) {
  policy::Attribute attribute = policy::parse_attribute(text, reading);
  const auto holds = [&](const char* part) {
    return attribute.name.find(part) != std::string::npos;
  };
  if (holds(" in (") || (holds(" in ") && holds(".."))) {
    throw Error(Reason::invalid, "a range or a list cannot be declared",
                "declare each value, or all with 'name = *'");
  }
  // Quoted, or as text(*), the star is an ordinary value.
  const bool star = attribute.value.text == "*" && policy::without_outer_space(text).ends_with('*');
  return star ? Declaration{{attribute.name}, true} : Declaration{std::move(attribute)};
}

std::string to_string(const Declaration& declaration) {
  return to_string(declaration.attribute) + (declaration.any_value ? " = *" : "");
}

void require_declared(const Declarations& declared, const policy::Leaf& leaf) {
  if (declared.empty() || allows(declared, leaf)) return;
  // The value is what the authority would have to declare.
  throw Error(Reason::not_declared,
              in_quotes(to_string(leaf)) + " is not declared by the authority",
              "did you mean " + in_quotes(nearest(declared, leaf)) + "?")
      .with_values({leaf.is_range() ? policy::write_name(leaf.name) + " = *" : to_string(leaf)});
}

void require_declared(const Declarations& declared, const policy::Node& tree) {
  for_each_leaf(tree, [&](const policy::Leaf& leaf) { require_declared(declared, leaf); });
}

Json to_json(const Declarations& declared) {
  Json list = Json::array();
  for (const auto& [attribute, any_value] : declared) {
    list.push_back(any_value ? Json::array({"any", attribute.name}) : to_json(attribute));
  }
  return list;
}

Declarations read_declarations(const Json& list) {
  Declarations declared;
  for (Json item : as_array(list, "declared")) {
    const bool any_value = item.is_array() && item.size() == 2 && item[0] == "any";
    if (any_value) item[0] = "flag";
    declared.insert({read_attribute(item), any_value});
  }
  return declared;
}

}  // namespace cpabe::format
