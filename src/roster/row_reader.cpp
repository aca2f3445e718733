#include "roster/row_reader.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "format/keys/key_name.hpp"
#include "policy/doubts.hpp"
#include "roster/dates.hpp"

namespace cpabe::roster {
namespace {

bool is_ldap_name(std::string_view item) {
  return ascii_lower(item.substr(0, 3)) == "cn=" && item.find('=', item.find(',')) != item.npos;
}

bool has_html_entity(std::string_view cell) {
  for (std::size_t at = cell.find('&'); at != cell.npos; at = cell.find('&', at + 1)) {
    const std::string start = ascii_lower(cell.substr(at + 1, 8));
    const std::string name = start.substr(0, start.find(';'));
    if (name != start && (is_among(name, " amp apos gt lt nbsp quot ") || name.starts_with('#') ||
                          name.ends_with("uml") || name.ends_with("acute"))) {
      return true;
    }
  }
  return false;
}

// Throws if the attribute is probably not what the item was meant as. `is_whole` says that the item
// gave the name too, as in the column "attributes".
void doubt_item(const Column& column, const Cell& cell, const std::string& item,
                const policy::Attribute& attribute, std::optional<policy::Doubt> doubt,
                bool is_whole) {
  const auto about_item = [&](std::string_view what) {
    return in_quotes(item) + " " + std::string(what);
  };
  if (column.pattern && item.ends_with('\\')) {
    throw Error(
        Reason::pattern_cut_short,
        about_item("ends with a backslash, so the pattern may have stopped at an escaped comma"))
        .with_values({column.heading});
  }
  if (!column.has_chosen_items() && is_ldap_name(item))
    throw column.needs_pattern(about_item("is a whole LDAP name"));
  if (doubt) refuse_placeholder(item);
  const bool is_one = column.has_chosen_items() || cell.is_list;
  if (!is_whole) {
    // No decimal comma and no thousands comma has four digits after it.
    const std::size_t comma = doubt ? item.find(',') : item.npos;
    const bool is_list =
        doubt == policy::Doubt::list ||
        (comma != item.npos && item.size() > comma + 4 && is_digits(item.substr(comma + 1, 4)));
    if (is_list && !is_one && !is_quoted_item(item)) {
      throw Error(Reason::split_needed, about_item("may be one value, or several"))
          .with_values({column.heading});
    }
    const bool is_number = !column.type && attribute.value.kind == policy::Kind::number;
    const std::string digits = is_number ? policy::without_quotes(item) : "";
    if (digits.starts_with('0') && is_digits(digits.substr(1, 1))) {
      throw column.needs_type(about_item("would lose its leading zeros as a number"), "text");
    }
    return;
  }
  if (is_one && (!doubt || doubt == policy::Doubt::list)) return;
  if (!doubt && item.find_first_of(" ,;|&:") == item.npos) return;  // it is one plain word
  const std::optional<Error> typed = policy::doubt_about_argument(item, attribute, is_one);
  if (!typed) return;
  if (item.find(',') != item.npos && doubt != policy::Doubt::quantity) {
    throw Error(Reason::split_needed,
                about_item("is ambiguous: one attribute with a comma, or several"))
        .with_values({column.heading});
  }
  throw Error(Reason::invalid, typed->what(),
              "correct the cell, and separate attributes with ';'; to keep it as it is, write " +
                  policy::to_paste(to_string(attribute)));
}

}  // namespace

RowReader::RowReader(const Table& table, const RosterFormat& format, Columns& columns,
                     Findings& findings, Roster& roster, RosterBuilder& builder)
    : table_(table),
      format_(format),
      columns_(columns),
      findings_(findings),
      roster_(roster),
      builder_(builder) {
  add_source(table.require_column(format.names(), Reason::name_column_needed), Role::name);
  if (format.request_column) {
    add_source(table.require_column(*format.request_column, Reason::invalid), Role::request);
  }
  if (format.person_column)
    add_source(table.require_column(*format.person_column, Reason::invalid), Role::person);
  std::optional<std::size_t> attributes = table.find_column("attributes"),
                             expires = table.find_column("expires");
  std::vector<std::pair<std::size_t, std::string>> valued;
  bool expires_named = false;
  for (const std::string& choice : format.columns.value_or(std::vector<std::string>())) {
    const std::size_t sign = choice.rfind('=');
    const std::string column = choice.substr(0, sign), name = choice.substr(sign + 1);
    const std::size_t index = table.require_column(column, Reason::columns_needed);
    if (column_key(name) == "expires") {
      if (std::exchange(expires_named, true) && expires != index) {
        throw Error(Reason::invalid, "two columns are to give the last day, and a key has only one",
                    "list one of them");
      }
      expires = index;
    } else if (column_key(name) == "attributes") {
      attributes = index;
      attributes_named_ = true;
    } else {
      valued.emplace_back(index, concerning("column " + in_quotes(column), [&] {
                            return policy::read_name(name, format.reading.letter_case);
                          }));
    }
  }
  if (attributes) add_source(*attributes, Role::whole_attributes);
  for (const auto& [index, name] : valued) add_source(index, Role::values, name);
  if (expires) add_source(*expires, Role::last_day);
  for (const policy::Attribute& attribute : format.common_attributes) {
    common_.push_back(builder.intern(attribute, 0));
  }
}

void RowReader::add_source(std::size_t index, Role role, const std::string& attribute_name) {
  sources_.push_back({&columns_.use(index)});
  roster_.columns.push_back({table_.headings[index].name, role, attribute_name});
}

void RowReader::prepare(std::vector<bool>& wanted) {
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const Column& column = *sources_[i].column;
    const Role role = roster_.columns[i].role;
    const std::string subject = "the column " + in_quotes(column.heading);
    if (column.type && role == Role::whole_attributes && column.type != Type::mixed) {
      throw Error(Reason::invalid, subject + " lists whole attributes, so it can have no one type",
                  "to keep one value as text, write it as in 'code = text(0100)'");
    }
    if (column.type && role == Role::last_day && column.type != Type::date) {
      throw Error(Reason::invalid, subject + " gives the last day, so its type must be date",
                  "give it that type, or take the last day from another column");
    }
  }
  // Exports hold private data such as salaries, and attributes can be seen in the ledger and in the
  // key. So the caller must say which columns to take.
  std::vector<std::string> others;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto& [heading, is_nested] = table_.headings[i];
    const auto is_inside = [&, &name = heading](const RowCondition& condition) {
      return column_key(condition.column).starts_with(column_key(name) + ".");
    };
    if (wanted[i]) continue;
    if (!heading.empty()) roster_.unread_columns.push_back(heading);
    if (format_.columns || is_nested || format_.ignores(heading) ||
        std::ranges::any_of(format_.conditions, is_inside)) {
      continue;
    }
    if (!heading.empty()) others.push_back(in_quotes(heading));
    if (heading.empty()) nameless_columns_.push_back(i);  // which is no fault while it is empty
    wanted[i] = true;
  }
  if (!others.empty())
    throw Error(Reason::columns_needed, "it has other columns: " + joined(others, ", "));
}

Person RowReader::read(const Row& row) {
  for (const std::size_t i : nameless_columns_) {
    if (row.cells[i].items.empty()) continue;
    throw Error(Reason::columns_needed,
                "it has other columns: column " + std::to_string(i + 1) + " (which has no name)");
  }
  Person person{{}, {}, format_.default_expiry, static_cast<std::uint32_t>(row.number)};
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    try {
      read_cell(row, i, person);
    } catch (const Error& error) {
      if (error.reason() == Reason::roster_too_large) throw;
      const bool needs_order = dynamic_cast<const policy::AmbiguousDate*>(&error) != nullptr;
      findings_.add(needs_order ? Error(Reason::date_order_needed, error.what()) : error, table_,
                    row.number, sources_[i].column->heading);
      person.is_doubted = true;
      if (person.name.empty()) break;
    }
  }
  person.attributes.insert(person.attributes.end(), common_.begin(), common_.end());
  return person;
}

std::string RowReader::name_if_any(const Row& row) const {
  try {
    return row.cells[sources_.front().column->index].items.empty() ? "" : read_name(row);
  } catch (const Error&) {
    return {};
  }
}

void RowReader::read_cell(const Row& row, std::size_t source, Person& person) {
  const Role role = roster_.columns[source].role;
  if (role == Role::name) {
    person.name = read_name(row);
  } else if (role == Role::last_day) {
    person.expires = read_last_day(row, sources_[source]);
  } else if (role == Role::request) {
    const std::vector<std::string> items = sources_[source].column->whole_items_of(row).items;
    if (!items.empty())
      person.request = builder_.intern(format::Request::find_in(joined(items, "\n")));
  } else if (role == Role::person) {
    const std::vector<std::string> items = sources_[source].column->whole_items_of(row).items;
    if (items.size() != 1) {
      throw Error(Reason::invalid, "it needs one person's id, and has " + with_commas(items.size()),
                  "give the id that all the authorities use for that person");
    }
    person.id = builder_.intern_id(format::read_person_id(items[0]));
  } else {
    read_attributes(row, source, person);
  }
}

std::string RowReader::read_name(const Row& row) const {
  const Column& column = *sources_.front().column;
  const std::vector<std::string> items = column.whole_items_of(row).items;
  if (items.empty())
    throw Error(Reason::name_missing, "it needs one name, and has none")
        .with_values({column.heading});
  if (items.size() > 1)
    throw Error(Reason::name_column_needed,
                "it needs one name, and has " + with_commas(items.size()));
  refuse_placeholder(items[0]);
  std::string name = format::read_key_name(items[0]);
  if (name.starts_with('.') || name.find_first_of("/\\") != name.npos) {
    throw Error(Reason::name_column_needed,
                in_quotes(name) + " cannot name a file: it holds a slash or begins with a dot");
  }
  return name;
}

void RowReader::remember(Source& source, const std::string& item, std::uint32_t meaning) {
  constexpr std::size_t most_known = 100'000, most_for_a_column = 20'000, longest_known = 128;
  if (known_items_ == most_known || source.known.size() == most_for_a_column ||
      item.size() > longest_known) {
    return;
  }
  source.known.emplace(item, meaning);
  ++known_items_;
}

policy::Day RowReader::read_last_day(const Row& row, Source& source) {
  const Column& column = *source.column;
  const std::vector<std::string>& whole = row.cells[column.index].items;
  const std::string cell = joined(column.items_of(row).items, ";");
  if (cell.empty() && column.pattern && !whole.empty()) {
    throw Error(Reason::invalid, "the pattern finds no last day in " + in_quotes(whole[0]),
                "correct the cell or the pattern");
  }
  if (cell.empty()) return format_.default_expiry;
  if (const auto found = source.known.find(cell); found != source.known.end()) return found->second;
  // It is Active Directory's "never", but also what a formula makes of an empty cell.
  if (cell == "0" && !column.type)
    throw column.needs_type("'0' is not a date as it stands", "date");
  const std::string date = last_day_before(cell).value_or(as_plain_date(cell));
  findings_.date_orders.insert(evident_order(date));
  const policy::Day day =
      means_no_end(date) ? policy::last_day : read_expiry(date, format_.reading);
  remember(source, cell, static_cast<std::uint32_t>(day));
  return day;
}

void RowReader::read_attributes(const Row& row, std::size_t source, Person& person) {
  const Column& column = *sources_[source].column;
  const Cell& cell = row.cells[column.index];
  ColumnReport& report = roster_.columns[source];
  // In Keycloak, users may be allowed to fill in such an object themselves.
  if (cell.is_object && report.role == Role::whole_attributes && !attributes_named_) {
    report.objects_ignored += cell.items.empty() ? 0 : 1;
    if (format_.columns || cell.items.empty()) return;
    throw Error(Reason::columns_needed,
                "it is an object, whose fields count only if the column is listed",
                "list 'attributes' to take them all, or 'attributes.FIELD' for one");
  }
  for (const std::string& text : cell.items) {
    if (column.has_chosen_items() || !has_html_entity(text)) continue;
    throw Error(Reason::cell_is_html, in_quotes(text) + " holds an HTML entity")
        .with_values({column.heading});
  }
  const CellItems split = column.items_of(row);
  if (!split.separator.empty() && !cell.items.empty() && report.cells_split++ == 0) {
    report.split_example = cell.items[0].substr(0, 256);
    report.separator = split.separator;
    report.split_row = row.number;
    findings_.split_columns.insert(column.heading);
  }
  if (column.pattern && split.items.empty() && !cell.items.empty()) ++report.cells_without_match;
  for (const std::string& item : split.items)
    person.attributes.push_back(read_item(row, source, item));
}

AttributeId RowReader::read_item(const Row& row, std::size_t source, const std::string& item) {
  Source& from = sources_[source];
  if (const auto found = from.known.find(item); found != from.known.end()) return found->second;

  const Column& column = *from.column;
  const Cell& cell = row.cells[column.index];
  const ColumnReport& report = roster_.columns[source];
  const bool is_whole = report.role == Role::whole_attributes;
  policy::Attribute attribute =
      is_whole ? policy::parse_attribute(item, format_.reading)
               : column.attribute_of(report.attribute_name, item, format_.reading);
  const std::string_view value =
      is_whole ? trimmed(std::string_view(item).substr(item.find_first_of("=:") + 1)) : item;
  const policy::Kind kind = attribute.value.kind;
  const bool is_declared =
      !format_.declared.empty() && (format_.declared.contains({attribute}) ||
                                    format_.declared.contains({attribute, false, true}));
  const std::optional<policy::Doubt> doubt = policy::doubt_about(attribute);
  from.has_formatted = from.has_formatted || (doubt == policy::Doubt::quantity && !is_whole);
  // A declared number does not say that 0100 is that number.
  if (!is_declared || kind == policy::Kind::number)
    doubt_item(column, cell, item, attribute, doubt, is_whole);
  if (!format_.declared.empty()) require_declared(format_.declared, policy::Leaf::of(attribute));
  if (kind == policy::Kind::date) findings_.date_orders.insert(evident_order(without_time(value)));
  if (kind == policy::Kind::number && !is_digits(value)) from.has_fractions = true;

  const AttributeId id = builder_.intern(std::move(attribute), row.number, source);
  meant_.resize(roster_.attributes.size());
  if (is_declared || (kind == policy::Kind::text && is_quoted_item(value))) meant_[id] = true;
  // Whether a comma is doubted depends on the cell.
  if (column.has_chosen_items() || item.find(',') == item.npos) remember(from, item, id);
  return id;
}

// A value of another kind than most is what a spreadsheet makes of one that it has formatted or
// lost. Where text such as 3.5 is no exception, the whole column may be one of codes.
void RowReader::finish() {
  using enum policy::Kind;
  constexpr std::array kinds = {date, number, text};  // the first wins a tie
  std::map<std::string_view, std::array<std::uint32_t, kinds.size()>> holders;
  // Text is counted last, so that a name with nothing else takes no memory.
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    for (const auto& [attribute, row, count] : roster_.attributes) {
      if (attribute.value.kind == kinds[i] &&
          (kinds[i] != text || holders.contains(attribute.name)))
        holders[attribute.name][i] += count;
    }
  }
  const auto commonest_kind = [&](const policy::Attribute& attribute) {
    const auto found = holders.find(attribute.name);
    if (found == holders.end() || attribute.value.kind == flag) return attribute.value.kind;
    return kinds.at(std::ranges::max_element(found->second) - found->second.begin());
  };

  std::unordered_map<AttributeId, const Column*> odd;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const Column& column = *sources_[i].column;
    for (const AttributeId id : roster_.columns[i].attributes) {
      const auto& [attribute, row, count] = roster_.attributes[id];
      if (column.type || count == 0 || meant_[id]) continue;
      const bool is_odd = commonest_kind(attribute) != attribute.value.kind;
      if (sources_[i].has_formatted && (!is_odd || sources_[i].has_fractions) &&
          policy::resembles_quantity(attribute.value.text)) {
        const std::string cause =
            in_quotes(attribute.value.text) + " is no whole number and no date";
        findings_.add(column.needs_type(cause, "text"), table_, row, column.heading);
      } else if (is_odd) {
        odd.emplace(id, &column);
      }
    }
  }
  if (odd.empty()) return;
  for (Person& person : roster_.people) {
    for (const AttributeId id : person.attributes) {
      const auto found = odd.find(id);
      if (found == odd.end()) continue;
      const policy::Attribute& attribute = roster_.attributes[id].attribute;
      const std::string cause = in_quotes(to_string(attribute)) + " is read as " +
                                std::string(name_of(attribute.value.kind)) +
                                ", and other rows as " +
                                std::string(name_of(commonest_kind(attribute)));
      findings_.add(Error(Reason::value_of_other_kind, cause).with_values({found->second->heading}),
                    table_, person.row, found->second->heading);
      person.is_doubted = true;
    }
  }
}

}  // namespace cpabe::roster
