// The attributes that an authority has declared, and those that it lets policies negate. They guard
// against misspelling, not against attack.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>
#include <tuple>

#include "policy/tree.hpp"

namespace cpabe::format {

struct Declaration {
  policy::Attribute attribute;
  bool any_value = false;  // `name = *`
  // Keys get a part for lacking it. Its name then takes no values but the negatable ones.
  bool negatable = false;

  static Declaration parse(std::string_view text, const policy::Reading& reading);

  friend bool operator==(const Declaration&, const Declaration&) = default;
  friend auto operator<=>(const Declaration& a, const Declaration& b) {
    return std::tie(a.negatable, a.attribute, a.any_value) <=>
           std::tie(b.negatable, b.attribute, b.any_value);
  }
};

// The negatable ones come last.
using Declarations = std::set<Declaration>;

// Whether every attribute must be declared. Negatable ones alone restrict only their own names.
inline bool is_closed(const Declarations& declared) {
  return !declared.empty() && !declared.begin()->negatable;
}
inline bool has_negatable(const Declarations& declared) {
  return !declared.empty() && declared.rbegin()->negatable;
}

// Exactly this one, as ordinary or as negatable; `name = *` does not count.
inline bool declares(const Declarations& declared, const policy::Attribute& attribute) {
  return declared.contains({attribute}) || declared.contains({attribute, false, true});
}

// In order: all of them, or those of one name.
std::vector<policy::Attribute> negatable_attributes(const Declarations& declared);
std::vector<policy::Attribute> negatable_attributes(const Declarations& declared,
                                                    const std::string& name);

// The negative parts of a key that holds `own`, for someone whose other keys hold `others`. A name
// that takes values gives parts only if the key has one, and none is undeclared.
std::vector<policy::Attribute> negative_parts(const Declarations& declared,
                                              std::span<const policy::Attribute> own,
                                              std::span<const policy::Attribute> others = {});

std::string to_string(const Declaration& declaration);
// Either the negatable ones, or the others.
std::vector<std::string> to_strings(const Declarations& declared, bool negatable);

// Throws, with the nearest declared attribute, unless the declarations allow the leaf.
void require_declared(const Declarations& declared, const policy::Leaf& leaf);
void require_declared(const Declarations& declared,
                      const policy::Node& tree);  // each of its leaves

nlohmann::ordered_json to_json(const Declarations& declared);
Declarations read_declarations(const nlohmann::ordered_json& list);

}  // namespace cpabe::format
