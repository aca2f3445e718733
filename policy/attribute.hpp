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

// Keeps the first of each, in order.
void remove_repeats(std::vector<Attribute>& attributes);

// (kind, name, value) with lengths. A node's value is its depth and the lowest value under it.
std::string label_of(Kind kind, std::string_view name, std::string_view value);
std::string label_of(Kind kind, std::string_view name, const Subtree& node);

// A label in words, for people.
std::string describe_label(std::string_view label);

// Everything that the mathematics knows about a key.
struct Credentials {
  std::vector<Attribute> attributes;
  std::uint64_t serial = 0;
  Day expires = last_day;

  // One for each part of the key, with none repeated. Throws past the limit.
  std::vector<std::string> labels() const;
};

}  // namespace cpabe::policy
