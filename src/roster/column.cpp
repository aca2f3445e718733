#include "roster/column.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "policy/doubts.hpp"
#include "roster/dates.hpp"
#include "roster/limits.hpp"

namespace cpabe::roster {
namespace {

void add_cell_item(std::vector<std::string>& items, std::string_view item) {
  item = policy::without_outer_space(item);
  if (item.empty()) return;
  if (items.size() == max_row_values) {
    throw Error(Reason::invalid, "a cell may have at most " + counted(max_row_values, "value"),
                "check which characters separate the values of that column");
  }
  items.emplace_back(item);
}

bool begins_as_ldap_name(std::string_view text) { return ascii_lower(text.substr(0, 3)) == "cn="; }

// RFC 4514: a backslash stands before a special character, or before a byte in hex.
std::string without_ldap_escapes(std::string_view value) {
  std::string plain;
  for (std::size_t at = 0; at < value.size(); ++at) {
    const std::string_view digits = value.substr(at + 1, 2);
    std::uint8_t byte = 0;
    if (value[at] != '\\' || digits.empty()) {
      plain += value[at];
    } else if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.begin() + 2) {
      plain += static_cast<char>(byte);
      at += 2;
    } else {
      plain += value[++at];
    }
  }
  return plain;
}

// A separator inside quotes does not count, nor does an escaped one in a list of LDAP names. A
// quote opens only where a name or a value begins, so that an apostrophe is not taken for one.
void split_into(CellItems& result, std::string_view text, std::string_view separators,
                bool of_ldap_names) {
  constexpr std::size_t longest_quotation = std::size_t{1} << 15;  // more than any attribute
  if (text.find_first_of(separators) == text.npos) return add_cell_item(result.items, text);
  std::size_t start = 0;
  bool may_open = true;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character = text.substr(at, first_code_point(text.substr(at)).size);
    if (of_ldap_names && character == "\\") {
      at += 2;
      continue;
    }
    if (separators.find(character) != separators.npos) {
      add_cell_item(result.items, text.substr(start, at - start));
      if (result.separator.empty()) result.separator = character;
      start = at += character.size();
      may_open = true;
      continue;
    }
    const auto quotation =
        may_open ? policy::read_quotation(text.substr(at, longest_quotation)) : std::nullopt;
    const char c = character[0];
    if (c != ' ' && (c < '\t' || c > '\r')) may_open = c == '=' || c == ':' || c == '(';
    at += quotation ? quotation->size : character.size();
  }
  add_cell_item(result.items, text.substr(start));
}

std::vector<std::string> first_groups(const Regex& pattern, const std::vector<std::string>& texts) {
  std::vector<std::string> groups;
  for (const std::string& text : texts) {
    for (std::size_t from = 0; from < text.size();) {
      const auto match = pattern.find(text, from);
      if (!match) break;
      add_cell_item(groups, begins_as_ldap_name(text) ? without_ldap_escapes(match->groups[1])
                                                      : std::string(match->groups[1]));
      from = std::max(match->end, match->start + 1);
    }
  }
  return groups;
}

}  // namespace

bool is_quoted_item(std::string_view item) {
  return policy::without_quotes(item).size() != item.size() ||
         ascii_lower(item.substr(0, 5)) == "text(";
}

void refuse_placeholder(std::string_view item) {
  if (!policy::is_placeholder(item)) return;
  throw Error(Reason::invalid,
              in_quotes(item) + " " + std::string(describe(policy::Doubt::placeholder)),
              "correct or empty the cell, or export the column again");
}

std::optional<std::uint64_t> whole_number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find_first_of(".,"));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  // 4.000 and 4,000 are four in some countries, and four thousand in others.
  const bool may_be_thousands = fraction.size() == 3 && whole.size() <= 3 && whole != "0";
  if (fraction.find_first_not_of('0') != text.npos || may_be_thousands) return std::nullopt;
  return parse_decimal(whole);
}

CellItems Column::take_apart(const Cell& cell, bool split_by_default) const {
  if (cell.is_unreadable) {
    throw Error(Reason::invalid, "it holds nested JSON",
                "name a field inside it by its path, as in " + in_quotes(heading + ".FIELD"));
  }
  CellItems result;
  // A pattern sees the whole cell, because splitting could cut short what it is looking for.
  if (separators || (split_by_default && !cell.is_list && !pattern)) {
    const std::string_view chosen = separators ? std::string_view(*separators) : ";|\r\n";
    for (const std::string& item : cell.items)
      split_into(result, item, chosen, separators && begins_as_ldap_name(item));
  } else {
    result.items = cell.items;
  }
  if (pattern) result.items = first_groups(*pattern, result.items);
  return result;
}

Error Column::needs_pattern(const std::string& cause) const {
  std::vector<std::string> values{heading};
  if (!separators) values.emplace_back(";");
  return Error(Reason::extract_needed, cause).with_values(values);
}

Error Column::needs_type(const std::string& cause, const std::string& suggestion) const {
  return Error(Reason::type_needed, cause).with_values({heading, suggestion});
}

policy::Attribute Column::attribute_of(const std::string& name, std::string_view item,
                                       const policy::Reading& reading) const {
  const std::string text = policy::without_quotes(item);
  if (type == Type::text) {
    return policy::make_attribute(name, policy::read_text(text, reading.letter_case));
  }
  if (type == Type::date) {
    if (const auto day = policy::read_date(as_plain_date(text), reading))
      return {name, {policy::Kind::date, {}, *day}};
    throw Error(Reason::invalid, in_quotes(item) + " is not a date",
                "write it as YYYY-MM-DD, or read the column as text");
  }
  // Unless the column is known to hold numbers, +4712345678 is a telephone's.
  if (const auto number = whole_number_in(text);
      number && (type == Type::number || (item[0] != '+' && text.size() == item.size()))) {
    return {name, {policy::Kind::number, {}, *number}};
  }
  if (type == Type::number) {
    throw Error(Reason::invalid, in_quotes(item) + " is not a whole number from 0 to 2^64 - 1",
                "write it with digits only, or read the column as text");
  }
  const std::string_view day = without_time(item);
  const std::string value = date_of_timestamp(item).value_or(day == item ? text : std::string(day));
  return policy::make_attribute(name, policy::read_value(value, reading));
}

const Column& Columns::use(std::size_t index) {
  return columns_.try_emplace(index, index, table_.headings[index].name).first->second;
}

void Columns::apply_settings(const RosterFormat& format) {
  const auto apply = [&](const std::vector<ForColumn>& settings, const char* what, auto set) {
    std::map<std::size_t, std::string> given;
    for (const auto& [name, setting] : settings) {
      const auto found = columns_.find(table_.require_column(name, Reason::invalid));
      const std::string subject = "the column " + in_quotes(name) + " is given " + what;
      if (found == columns_.end())
        throw Error(Reason::columns_needed, subject + ", but is not read");
      if (given.try_emplace(found->first, setting).first->second != setting) {
        throw Error(Reason::invalid, subject + " twice",
                    "give only one; a new one takes the place of the old");
      }
      set(found->second, setting);
    }
  };
  apply(format.separators, "separators", [](Column& column, const std::string& characters) {
    column.separators = characters + (characters.empty() ? "" : "\r\n");
  });
  apply(format.types, "a type", [](Column& column, const std::string& name) {
    constexpr std::array<std::string_view, 4> names = {"text", "number", "date", "mixed"};
    const auto* const found = std::ranges::find(names, ascii_lower(trimmed(name)));
    if (found == names.end()) {
      throw Error(Reason::invalid, "there is no type " + in_quotes(name),
                  "give text, number or date, or mixed for a column that has several");
    }
    column.type = static_cast<Type>(found - names.begin());
  });
  apply(format.patterns, "a pattern", [](Column& column, const std::string& pattern) {
    if (column.pattern.emplace(pattern).group_count() > 0) return;
    throw Error(Reason::invalid, "the pattern " + in_quotes(pattern) + " has no group",
                "put round brackets around the part to take, as in CN=([^,]+)");
  });
}

std::vector<bool> Columns::in_use() const {
  std::vector<bool> used(table_.headings.size());
  for (const auto& entry : columns_) used[entry.first] = true;
  return used;
}

}  // namespace cpabe::roster
