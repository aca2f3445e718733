#include "roster/column.hpp"

#include <charconv>

#include "base/text.hpp"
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

std::vector<std::string> first_groups(const os::Regex& pattern,
                                      const std::vector<std::string>& texts) {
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

std::optional<std::string_view> whole_number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find_first_of(".,"));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  // 4.000 and 4,000 are four in some countries, and four thousand in others.
  const bool may_be_thousands = fraction.size() == 3 && whole.size() <= 3 && whole != "0";
  if (!parse_decimal(whole) || fraction.find_first_not_of('0') != text.npos || may_be_thousands) {
    return std::nullopt;
  }
  return whole;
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

std::string Column::date_text_of(std::string_view item) const {
  return type == policy::Kind::date ? as_plain_date(item) : std::string(without_time(item));
}

policy::Attribute Column::attribute_of(const std::string& name, std::string_view item,
                                       const policy::Reading& reading) const {
  if (!type) {
    return policy::make_attribute(
        name, policy::read_value(policy::without_quotes(without_time(item)), reading));
  }
  const std::string text = policy::without_quotes(item);
  if (type == policy::Kind::text) {
    return policy::make_attribute(name, policy::read_text(text, reading.letter_case));
  }
  if (type == policy::Kind::number) {
    if (const auto digits = whole_number_in(text)) {
      return {name, {policy::Kind::number, {}, parse_decimal(*digits).value()}};
    }
    throw Error(Reason::invalid, in_quotes(item) + " is not a whole number from 0 to 2^64 - 1",
                "write it with digits only, or read the column as text");
  }
  if (const auto day = policy::read_date(date_text_of(text), reading)) {
    return {name, {policy::Kind::date, {}, *day}};
  }
  throw Error(Reason::invalid, in_quotes(item) + " is not a date",
              "write it as YYYY-MM-DD, or read the column as text");
}

const Column& Columns::use(std::size_t index) {
  return columns_.try_emplace(index, index, table_.headings[index].name).first->second;
}

void Columns::apply_settings(const RosterFormat& format) {
  const auto column_for = [&](const std::string& name, auto member, const char* what) -> Column& {
    const auto found = columns_.find(table_.require_column(name, Reason::invalid));
    const std::string subject = "the column " + in_quotes(name) + " is given " + what;
    if (found == columns_.end()) throw Error(Reason::columns_needed, subject + ", but is not read");
    if (found->second.*member)
      throw Error(Reason::invalid, subject + " twice",
                  "give only one; a new one takes the place of the old");
    return found->second;
  };
  for (const auto& [name, characters] : format.separators) {
    column_for(name, &Column::separators, "separators").separators = characters;
  }
  for (const auto& [name, type] : format.types)
    column_for(name, &Column::type, "a type").type = type;
  for (const auto& [name, pattern] : format.patterns) {
    if (column_for(name, &Column::pattern, "a pattern").pattern.emplace(pattern).group_count() > 0)
      continue;
    throw Error(Reason::invalid, "the pattern " + in_quotes(pattern) + " has no group",
                "put round brackets around the part to take, as in CN=([^,]+)");
  }
}

std::vector<bool> Columns::in_use() const {
  std::vector<bool> used(table_.headings.size());
  for (const auto& entry : columns_) used[entry.first] = true;
  return used;
}

std::string Columns::place(const Row& row, const Column& column) const {
  return table_.place(row.number) + ", column " + in_quotes(column.heading);
}

}  // namespace cpabe::roster
