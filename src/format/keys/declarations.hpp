// The attributes that an authority has declared. They guard against misspelling, not against
// attack.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>

#include "policy/tree.hpp"

namespace cpabe::format {

struct Declaration {
  policy::Attribute attribute;
  bool any_value = false;  // `name = *`

  static Declaration parse(std::string_view text, const policy::Reading& reading);
  friend auto operator<=>(const Declaration&, const Declaration&) = default;
};

using Declarations = std::set<Declaration>;

std::string to_string(const Declaration& declaration);

// Throws, with the nearest declared attribute, unless nothing is declared or a declared attribute
// can meet the leaf.
void require_declared(const Declarations& declared, const policy::Leaf& leaf);
void require_declared(const Declarations& declared,
                      const policy::Node& tree);  // each of its leaves

nlohmann::ordered_json to_json(const Declarations& declared);
Declarations read_declarations(const nlohmann::ordered_json& list);

}  // namespace cpabe::format
