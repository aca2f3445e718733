// What a key holds, and the labels that are hashed to the curve for it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "policy/ranges.hpp"
#include "policy/value.hpp"

namespace cpabe::policy {

struct Attribute {
  std::string name;
  Value value = {};

  friend auto operator<=>(const Attribute&, const Attribute&) = default;
};

// Throws if it is too long.
Attribute make_attribute(std::string name, Value value);

// `name` or `name = value`, where nothing is quoted: the content of a quotation.
Attribute split_attribute(std::string_view text, const Reading& reading);

// One argument or cell. The whole, the name or the value may be quoted, as to_string writes them.
Attribute parse_attribute(std::string_view text, const Reading& reading);

std::string to_string(const Attribute& attribute);
std::vector<std::string> to_strings(std::span<const Attribute> attributes);

// The condition that a key lacks it: "not contractor", "site != oslo" or "not floor = 3".
std::string negation_to_string(const Attribute& attribute, std::string_view prefix = {});

// Keeps the first of each, in order.
void remove_repeats(std::vector<Attribute>& attributes);

// (kind, name, value) with lengths. A node's value is its depth and the lowest value under it.
std::string label_of(Kind kind, std::string_view name, std::string_view value);
std::string label_of(Kind kind, std::string_view name, const Subtree& node);
// Of the part that says that a key's holder lacks the attribute.
std::string label_of_negation(const Attribute& attribute);

// A label in words, for people.
std::string describe_label(std::string_view label);

// Everything that the mathematics knows about a key.
struct Credentials {
  std::vector<Attribute> attributes;
  std::uint64_t serial = 0;
  Day expires = last_day;
  std::vector<Attribute> lacks = {};  // it has a negative part for each

  // One for each part of the key, with none repeated. Throws past the limit.
  std::vector<std::string> labels() const;
};

}  // namespace cpabe::policy
