#include "format/keys/declarations.hpp"

#include "base/text.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

using policy::Attribute;

// The first negatable declaration whose name is this one, or comes after it.
Declarations::const_iterator first_negatable(const Declarations& declared,
                                             const std::string& name = {}) {
  return declared.lower_bound({{name}, false, true});
}

bool is_negatable(const Declarations& declared, const std::string& name) {
  const auto first = first_negatable(declared, name);
  return first != declared.end() && first->attribute.name == name;
}

bool has_exactly(const Declarations& declared, const policy::Leaf& leaf, bool negatable) {
  const auto first = declared.lower_bound({leaf.attribute(), false, negatable});
  return first != declared.end() && first->negatable == negatable && !first->any_value &&
         leaf.is_met_by(first->attribute);
}

// Whoever has `contracter` would get the part for `not contractor`.
bool resembles_negatable(const Declarations& declared, const std::string& name) {
  return std::any_of(first_negatable(declared), declared.end(), [&](const Declaration& one) {
    return policy::is_near_miss(name, one.attribute.name);
  });
}

bool allows(const Declarations& declared, const policy::Leaf& leaf) {
  if (is_negatable(declared, leaf.name)) {
    // One half of `floor != 3` may be empty.
    const bool is_comparison = leaf.range.low != leaf.range.high;
    const policy::Leaf any_of_its_kind{leaf.kind, leaf.name, "", {0, largest_value(leaf.kind)}};
    return has_exactly(declared, is_comparison ? any_of_its_kind : leaf, true);
  }
  if (!is_closed(declared)) return !resembles_negatable(declared, leaf.name);
  if (leaf.kind != policy::Kind::flag && declared.contains({{leaf.name}, true})) return true;
  return has_exactly(declared, leaf, false);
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

std::vector<std::string> to_strings(const Declarations& declared, bool negatable) {
  std::vector<std::string> texts;
  for (const Declaration& one : declared) {
    if (one.negatable == negatable) texts.push_back(to_string(one));
  }
  return texts;
}

std::vector<Attribute> negatable_attributes(const Declarations& declared) {
  std::vector<Attribute> all;
  for (auto one = first_negatable(declared); one != declared.end(); ++one)
    all.push_back(one->attribute);
  return all;
}

std::vector<Attribute> negatable_attributes(const Declarations& declared, const std::string& name) {
  std::vector<Attribute> all;
  for (auto one = first_negatable(declared, name);
       one != declared.end() && one->attribute.name == name; ++one) {
    all.push_back(one->attribute);
  }
  return all;
}

std::vector<Attribute> negative_parts(const Declarations& declared, std::span<const Attribute> own,
                                      std::span<const Attribute> others) {
  if (!has_negatable(declared)) return {};
  std::set<Attribute> held(own.begin(), own.end());
  held.insert(others.begin(), others.end());
  std::set<std::string_view> valued, doubtful;
  for (const Attribute& attribute : own) valued.insert(attribute.name);
  for (const Attribute& attribute : held) {
    if (!allows(declared, policy::Leaf::of(attribute))) doubtful.insert(attribute.name);
  }
  std::vector<Attribute> lacks = negatable_attributes(declared);
  std::erase_if(lacks, [&](const Attribute& one) {
    const auto may_be_meant = [&](std::string_view name) {
      return name == one.name ||
             (!is_negatable(declared, std::string(name)) && policy::is_near_miss(name, one.name));
    };
    return held.contains(one) || std::ranges::any_of(doubtful, may_be_meant) ||
           (one.value.kind != policy::Kind::flag && !valued.contains(one.name));
  });
  return lacks;
}

void require_declared(const Declarations& declared, const policy::Leaf& leaf) {
  if (leaf.negated) {
    require_declared(declared, policy::Leaf::of(leaf.attribute()));
    if (is_negatable(declared, leaf.name)) return;
    throw Error(Reason::not_negatable,
                in_quotes(to_string(leaf)) +
                    " is not allowed, because the authority has not declared " +
                    in_quotes(leaf.name) + " negatable")
        .with_values({policy::write_name(leaf.name)});
  }
  if (declared.empty() || allows(declared, leaf)) return;
  const bool takes_any = leaf.is_range() && !is_negatable(declared, leaf.name);
  // The value is what the authority would have to declare.
  throw Error(Reason::not_declared,
              in_quotes(to_string(leaf)) + " is not declared by the authority",
              "did you mean " + in_quotes(nearest(declared, leaf)) + "?")
      .with_values(
          {takes_any ? policy::write_name(leaf.name) + " = *" : to_string(leaf.attribute())});
}

void require_declared(const Declarations& declared, const policy::Node& tree) {
  for_each_leaf(tree, [&](const policy::Leaf& leaf) { require_declared(declared, leaf); });
}

Json to_json(const Declarations& declared) {
  Json list = Json::array();
  for (const auto& [attribute, any_value, negatable] : declared) {
    list.push_back(negatable   ? negation_to_json(attribute)
                   : any_value ? Json::array({"any", attribute.name})
                               : to_json(attribute));
  }
  return list;
}

Declarations read_declarations(const Json& list) {
  Declarations declared;
  for (const Json& item : as_array(list, "declared")) {
    if (const auto negatable = read_negation(item)) {
      declared.insert(declared.end(), {*negatable, false, true});
      continue;
    }
    const bool any_value = item.is_array() && item.size() == 2 && item[0] == "any";
    declared.insert(declared.end(), {any_value ? read_attribute(Json::array({"flag", item[1]}))
                                               : read_attribute(item),
                                     any_value});
  }
  return declared;
}

}  // namespace cpabe::format
