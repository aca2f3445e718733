#include "policy/attribute.hpp"

#include <set>
#include <unordered_set>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/limits.hpp"

namespace cpabe::policy {
namespace {

// What follows `=`, `==` or `:`.
std::string_view after_separator(std::string_view text) {
  return text.substr(text.starts_with("==") ? 2 : 1);
}

std::string unquoted(std::string_view text) { return without_quotes(without_outer_space(text)); }

Attribute from_pieces(std::string_view name, std::string_view value, const Reading& reading) {
  std::string checked_name = read_name(name, reading.letter_case);
  return make_attribute(std::move(checked_name), read_value(value, reading));
}

void append_number(std::string& label, std::uint64_t number, std::size_t size) {
  std::array<std::uint8_t, 8> bytes;
  store_big_endian(bytes, number);
  label += text_of(ByteView(bytes).last(size));
}

}  // namespace

Attribute make_attribute(std::string name, Value value) {
  if (name.size() + value.text.size() > max_attribute_bytes) {
    throw Error(Reason::invalid,
                "an attribute may be at most " + counted(max_attribute_bytes, "byte") + " long",
                "shorten the name or the value of " + in_quotes(name));
  }
  return {std::move(name), std::move(value)};
}

Attribute split_attribute(std::string_view text, const Reading& reading) {
  const std::size_t at = text.find_first_of(":=");
  if (at == text.npos) return {read_name(text, reading.letter_case)};
  return from_pieces(text.substr(0, at), after_separator(text.substr(at)), reading);
}

Attribute parse_attribute(std::string_view text, const Reading& reading) {
  text = without_outer_space(text);
  const auto quotation = read_quotation(text);
  if (quotation && quotation->size == text.size()) {
    return split_attribute(quotation->content, reading);
  }
  const std::size_t at = text.find_first_of(":=");
  if (at == text.npos) return split_attribute(text, reading);
  return from_pieces(unquoted(text.substr(0, at)), unquoted(after_separator(text.substr(at))),
                     reading);
}

std::string to_string(const Attribute& attribute) {
  if (attribute.value.kind == Kind::flag) return write_name(attribute.name);
  return write_name(attribute.name) + " = " + write_value(attribute.value);
}

std::vector<std::string> to_strings(std::span<const Attribute> attributes) {
  std::vector<std::string> written;
  for (const Attribute& attribute : attributes) written.push_back(to_string(attribute));
  return written;
}

std::string negation_to_string(const Attribute& attribute, std::string_view prefix) {
  if (attribute.value.kind != Kind::text)
    return "not " + std::string(prefix) + to_string(attribute);
  return std::string(prefix) + write_name(attribute.name) + " != " + write_value(attribute.value);
}

void remove_repeats(std::vector<Attribute>& attributes) {
  std::set<Attribute> seen;
  std::erase_if(attributes, [&](const Attribute& one) { return !seen.insert(one).second; });
}

std::string label_of(Kind kind, std::string_view name, std::string_view value) {
  std::string label(1, static_cast<char>(kind));
  for (const std::string_view field : {name, value}) {
    append_number(label, field.size(), 2);
    label += field;
  }
  return label;
}

std::string label_of(Kind kind, std::string_view name, const Subtree& node) {
  std::string value;
  append_number(value, node.depth, 1);
  append_number(value, node.values.low, 8);
  return label_of(kind, name, value);
}

std::string label_of_negation(const Attribute& attribute) {
  const auto& [kind, text, number] = attribute.value;
  std::string value = static_cast<char>(kind) + text;
  if (kind == Kind::number || kind == Kind::date) append_number(value, number, 8);
  return label_of(Kind::negation, attribute.name, value);
}

std::string describe_label(std::string_view label) {
  const auto kind = static_cast<Kind>(label[0]);
  const auto name_size = static_cast<std::size_t>(load_big_endian(bytes_of(label.substr(1, 2))));
  const std::string name(label.substr(3, name_size));
  const std::string_view value = label.substr(5 + name_size);
  if (kind == Kind::negation) {
    const auto inner = static_cast<Kind>(value[0]);
    const std::string rest(value.substr(1));
    return negation_to_string({name, inner == Kind::number || inner == Kind::date
                                         ? Value{inner, {}, load_big_endian(bytes_of(rest))}
                                         : Value{inner, rest}});
  }
  if (kind == Kind::flag || kind == Kind::text) {
    return to_string({name, {kind, std::string(value)}});
  }
  const auto [low, high] =
      path_to(kind, load_big_endian(bytes_of(value.substr(1)))).at(bytes_of(value)[0]).values;
  const std::string shown =
      name.empty() ? "<" + std::string(name_of(kind)) + ">" : write_name(name);
  if (low == high) return shown + " = " + write_value({kind, {}, low});
  return shown + " in " + write_value({kind, {}, low}) + ".." + write_value({kind, {}, high});
}

std::vector<std::string> Credentials::labels() const {
  std::vector<std::string> all;
  std::unordered_set<std::string> seen;
  const auto add = [&](const std::string& label) {
    if (seen.insert(label).second) all.push_back(label);
    if (all.size() > max_key_parts) {
      throw Error(Reason::invalid, "a key may have at most " + counted(max_key_parts, "part"),
                  "give it fewer attributes; a number takes 8 to 71 parts, and a date 18");
    }
  };
  const auto add_path = [&](Kind kind, std::string_view name, std::uint64_t value) {
    for (const Subtree& node : path_to(kind, value)) add(label_of(kind, name, node));
  };
  for (const auto& [name, value] : attributes) {
    if (value.kind == Kind::flag || value.kind == Kind::text) {
      add(label_of(value.kind, name, value.text));
    } else {
      add_path(value.kind, name, value.number);
    }
  }
  add_path(Kind::serial, "", serial);
  add_path(Kind::expiry, "", expires);
  for (const Attribute& lacked : lacks) add(label_of_negation(lacked));
  return all;
}

}  // namespace cpabe::policy
