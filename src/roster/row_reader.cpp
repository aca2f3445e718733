#include "roster/row_reader.hpp"

#include <set>

#include "format/keys/key_name.hpp"
#include "base/text.hpp"
#include "policy/doubts.hpp"
#include "roster/dates.hpp"

namespace cpabe::roster {

RowReader::RowReader(const Table& table, const RosterFormat& format, Columns& columns,
                     Findings& findings, Roster& roster, RosterBuilder& builder)
    : table_(table),
      format_(format),
      columns_(columns),
      findings_(findings),
      roster_(roster),
      builder_(builder) {
  add_source(table.require_column(format.name_column, Reason::name_column_needed), Role::name);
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

void RowReader::check_types() const {
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const Column& column = *sources_[i].column;
    const Role role = roster_.columns[i].role;
    if (column.type && role == Role::whole_attributes) {
      throw Error(Reason::invalid,
                  "the column " + in_quotes(column.heading) +
                      " lists whole attributes, so it can have no type",
                  "to keep one value as text, write it as in 'code = text(0100)'");
    }
    if (column.type && role == Role::last_day && column.type != policy::Kind::date) {
      throw Error(Reason::invalid,
                  "the column " + in_quotes(column.heading) +
                      " gives the last day, so its type must be date",
                  "give it that type, or take the last day from another column");
    }
  }
}

// Exports hold private data such as salaries, and attributes can be seen in the ledger and in the
// key. So the caller must say which columns to take.
void RowReader::refuse_other_columns(std::vector<bool>& wanted) {
  if (format_.columns) return;
  std::vector<std::string> others;
  const std::vector<bool> used = columns_.in_use();
  for (std::size_t i = 0; i < used.size(); ++i) {
    const Table::Heading& heading = table_.headings[i];
    const auto is_inside = [&](const RowCondition& condition) {
      return column_key(condition.column).starts_with(column_key(heading.name) + ".");
    };
    if (used[i] || heading.is_nested || std::ranges::any_of(format_.conditions, is_inside))
      continue;
    if (!heading.name.empty()) {
      others.push_back(in_quotes(heading.name));
    } else {
      nameless_columns_.push_back(i);  // which is no fault while it is empty
      wanted[i] = true;
    }
  }
  if (others.empty()) return;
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
    const Column& column = *sources_[i].column;
    columns_.in_cell(row, column, [&] {
      const Role role = roster_.columns[i].role;
      if (role == Role::name) {
        person.name = read_name(row);
      } else if (role == Role::request) {
        person.request = read_request(row, column);
      } else if (role == Role::person) {
        person.id = read_id(row, column);
      } else if (role == Role::last_day) {
        person.expires = read_last_day(row, column);
      } else {
        read_attributes(row, i, person);
      }
    });
  }
  person.attributes.insert(person.attributes.end(), common_.begin(), common_.end());
  return person;
}

std::string RowReader::read_name(const Row& row) const {
  const std::vector<std::string> items = name_column().whole_items_of(row).items;
  if (items.size() != 1) {
    throw Error(
        items.empty() ? Reason::name_missing : Reason::name_column_needed,
        "it needs one name, and has " + (items.empty() ? "none" : with_commas(items.size())),
        "name the person, or delete the row");
  }
  std::string name = format::read_key_name(items[0]);
  if (name.starts_with('.') || name.find_first_of("/\\") != name.npos) {
    throw Error(Reason::name_column_needed,
                in_quotes(name) + " cannot name a file: it holds a slash or begins with a dot");
  }
  return name;
}

const format::Request* RowReader::read_request(const Row& row, const Column& column) {
  const std::vector<std::string> items = column.whole_items_of(row).items;
  if (items.empty()) return nullptr;
  return builder_.intern(format::Request::find_in(joined(items, "\n")), row.number);
}

const std::string* RowReader::read_id(const Row& row, const Column& column) {
  const std::vector<std::string> items = column.whole_items_of(row).items;
  if (items.size() != 1) {
    throw Error(
        Reason::invalid,
        "it needs one person's id, and has " + (items.empty() ? "none" : with_commas(items.size())),
        "give the id that all the authorities use for that person");
  }
  return builder_.intern_id(format::read_person_id(items[0]), row.number);
}

policy::Day RowReader::read_last_day(const Row& row, const Column& column) {
  const std::vector<std::string> items = column.items_of(row).items;
  if (items.empty() && column.pattern && !row.cells[column.index].items.empty()) {
    throw Error(Reason::invalid,
                "the pattern finds no last day in " + in_quotes(row.cells[column.index].items[0]),
                "correct the cell or the pattern");
  }
  if (items.empty()) return format_.default_expiry;
  const std::string cell = joined(items, ";");
  const std::string date =
      (column.type ? last_day_before(cell) : std::nullopt).value_or(column.date_text_of(cell));
  if (means_no_end(date)) return policy::last_day;
  if (!column.type && as_plain_date(date) != date) {
    throw Error(Reason::type_needed, in_quotes(date) + " is not a date as it stands")
        .with_values({column.heading, "date"});
  }
  const policy::Day day = read_expiry(date, format_.reading);
  findings_.check_date_order(column, row.number, date);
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
  const CellItems split = column.items_of(row);
  if (!split.separator.empty() && !cell.items.empty() && report.cells_split++ == 0) {
    report.split_example = cell.items[0].substr(0, 256);
    report.separator = split.separator;
    report.split_row = row.number;
  }
  if (column.pattern && split.items.empty() && !cell.items.empty()) ++report.cells_without_match;
  findings_.check_split(column, row, split);
  for (const std::string& item : split.items) {
    const KnownItem known = read_item(row, source, item);
    person.attributes.push_back(known.id);
    if (known.finding != nullptr) ++known.finding->count;
  }
}

RowReader::KnownItem RowReader::read_item(const Row& row, std::size_t source,
                                          const std::string& item) {
  auto& known = sources_[source].known;
  if (const auto found = known.find(item); found != known.end()) return found->second;

  const Column& column = *sources_[source].column;
  const ColumnReport& report = roster_.columns[source];
  const bool is_whole = report.role == Role::whole_attributes;
  policy::Attribute attribute =
      is_whole ? whole_attribute(column, row.cells[column.index], item)
               : column.attribute_of(report.attribute_name, item, format_.reading);
  if (attribute.value.kind == policy::Kind::date) {
    findings_.check_date_order(
        column, row.number,
        is_whole ? trimmed(std::string_view(item).substr(item.find_last_of("=:") + 1))
                 : without_time(item));
  }
  Findings::Finding* const finding = findings_.about_item(column, row, item, attribute, is_whole);
  const KnownItem result{builder_.intern(std::move(attribute), row.number, source), finding};

  // Whether a comma is allowed in a whole attribute depends on the cell, so that is not remembered.
  constexpr std::size_t most_known = 100'000, most_for_a_column = 20'000, longest_known = 128;
  if (known_items_ < most_known && known.size() < most_for_a_column &&
      item.size() <= longest_known && !(is_whole && item.find(',') != item.npos)) {
    known.emplace(item, result);
    ++known_items_;
  }
  return result;
}

policy::Attribute RowReader::whole_attribute(const Column& column, const Cell& cell,
                                             const std::string& item) const {
  policy::Attribute attribute = policy::parse_attribute(item, format_.reading);
  const bool has_comma = (attribute.name + attribute.value.text).find(',') != std::string::npos;
  const bool quoted = item.find('"') != item.npos || item.find("\u201c") != item.npos;
  if (has_comma && !quoted && !cell.is_list && !column.has_chosen_items()) {
    throw Error(
        ascii_lower(item).starts_with("cn=") ? Reason::extract_needed : Reason::split_needed,
        in_quotes(item) + " is ambiguous: one attribute with a comma, or several",
        "separate attributes with ';' or '|'; to keep a comma, put the name or the value in "
        "double quotes")
        .with_values({column.heading, ","});
  }
  return attribute;
}

// Text among numbers or dates is what a spreadsheet makes of one that it has formatted or lost.
void RowReader::finish() {
  std::set<std::string_view> ordered;
  for (const RosterAttribute& held : roster_.attributes) {
    const policy::Kind kind = held.attribute.value.kind;
    if (kind == policy::Kind::number || kind == policy::Kind::date)
      ordered.insert(held.attribute.name);
  }
  for (std::size_t i = 0; i < sources_.size() && !ordered.empty(); ++i) {
    const Column& column = *sources_[i].column;
    for (const AttributeId id : roster_.columns[i].attributes) {
      const RosterAttribute& held = roster_.attributes[id];
      if (column.type || held.attribute.value.kind != policy::Kind::text ||
          !ordered.contains(held.attribute.name) || policy::doubt_about(held.attribute)) {
        continue;
      }
      const auto describe = [&] {
        return Error(roster_.columns[i].role == Role::values ? Reason::type_needed
                                                             : Reason::doubtful_roster,
                     in_quotes(to_string(held.attribute)) +
                         " is text, where other rows have a number or a date")
            .with_values({column.heading, "text"});
      };
      findings_.of(column, "text among numbers", held.first_row, describe).count += held.holders;
    }
  }
}

}  // namespace cpabe::roster
