#include "authority/roster/roster.hpp"

#include <map>
#include <set>

#include "authority/ledger.hpp"
#include "authority/roster/table.hpp"
#include "base/text.hpp"
#include "format/file_kind.hpp"
#include "io/input_file.hpp"
#include "io/text_file.hpp"

namespace cpabe::authority {
namespace {

Error bad_roster(const std::string& cause, Reason reason) { return {reason, cause}; }

Error bad_roster(const std::string& cause, const std::string& hint) {
  return {Reason::invalid, cause, hint};
}

Table read_table(const std::string& path, const std::string& name_column) {
  constexpr std::size_t largest = std::size_t{256} << 20;
  io::InputFile file(path);
  std::optional<std::string> all = io::read_all(file, largest);
  if (!all) {
    throw bad_roster("is larger than " + size_in_words(largest),
                     "leave out the columns that give no attribute");
  }
  const ByteView bytes = bytes_of(*all);
  if (text_of(bytes).starts_with("PK\x03\x04") || text_of(bytes).starts_with("\xd0\xcf\x11\xe0")) {
    throw bad_roster("is a spreadsheet's own file, not a text roster", "save it as CSV");
  }
  const auto kind =
      format::identify(ByteView(bytes).first(std::min(bytes.size(), format::identifying_bytes)));
  if (!kind_field(kind).empty()) throw wrong_kind(kind, "a roster", "name a CSV, TSV or JSON file");

  const io::DecodedText decoded = io::decode_document(std::move(*all), std::nullopt, largest);
  std::string_view text = decoded.text;
  if (text.ends_with('\x1a')) text.remove_suffix(1);  // DOS's end of file
  const std::string_view start = trimmed(text);
  if (start.empty()) {
    throw bad_roster("is empty", "give it a header row, and a row for each person");
  }
  const bool list = start.starts_with('[') && trimmed(start.substr(1)).find_first_of("{]") == 0;
  return list || start.starts_with('{') ? read_json_table(text) : read_csv(text, name_column);
}

// Parts a cell at ';', '|' and line breaks, except inside quotes.
std::vector<std::string> items_of(const Cell& cell) {
  if (cell.is_unreadable) {
    throw bad_roster("it holds nested JSON", "give text, a number, or a list of them");
  }
  if (cell.is_list || cell.items.empty()) return cell.items;
  std::vector<std::string> items{""};
  for (std::string_view rest = cell.items[0]; !rest.empty();) {
    const std::string_view before = trimmed(items.back());
    const bool may_open =
        before.empty() || before.ends_with('=') || before.ends_with(':') || before.ends_with('(');
    const auto quotation = may_open ? policy::read_quotation(rest) : std::nullopt;
    const std::size_t size = quotation ? quotation->size : 1;
    if (std::string_view(";|\r\n").find(rest[0]) != std::string_view::npos) {
      items.emplace_back();
    } else {
      items.back() += rest.substr(0, size);
    }
    rest.remove_prefix(size);
  }
  std::erase_if(items,
                [](const std::string& item) { return policy::without_outer_space(item).empty(); });
  return items;
}

// Spreadsheets and databases write a date with its time of day. The time is dropped.
std::string_view without_time(std::string_view text) {
  text = policy::without_outer_space(text);
  const std::size_t colon = text.find(':');
  const std::size_t gap = colon == text.npos ? text.npos : text.find_last_of(" T", colon);
  if (gap == text.npos || !is_digits(text.substr(gap + 1, colon - gap - 1))) return text;
  if (text.find_first_not_of("0123456789:.+-ZAPMapm UTC", colon) != text.npos) return text;
  std::string_view date = trimmed(text.substr(0, gap));
  if (date.ends_with(',')) date.remove_suffix(1);
  return !is_digits(date) && policy::reads_as_quantity(date) ? date : text;
}

class RowReader {
 public:
  RowReader(const Table& table, const RosterFormat& format) : table_(table), format_(format) {
    name_ = require_column(format.name_column);
    attributes_ = find_column("attributes");
    expires_ = find_column("expires");
    for (const std::string& choice : format.columns.value_or(std::vector<std::string>())) {
      choose(choice);
    }
    if (!format.columns) refuse_other_columns();
  }

  format::Holder read(const Table::Row& row, policy::Day today) const {
    format::Holder holder;
    holder.credentials.expires = format_.default_expiry;
    holder.issued = today;
    std::vector<policy::Attribute>& attributes = holder.credentials.attributes;
    in_column(row, name_, [&](const Cell& cell) { holder.name = key_name(cell); });
    if (attributes_) {
      in_column(row, *attributes_, [&](const Cell& cell) {
        for (const std::string& item : items_of(cell)) {
          attributes.push_back(listed(item, cell.is_list));
        }
      });
    }
    for (const auto& valued : valued_) {
      in_column(row, valued.first, [&](const Cell& cell) {
        for (const std::string& item : items_of(cell)) {
          attributes.push_back(policy::parse_attribute(
              policy::write_name(valued.second) + " = " + std::string(without_time(item)),
              format_.reading));
        }
      });
    }
    if (expires_) {
      in_column(row, *expires_, [&](const Cell& cell) {
        const std::vector<std::string> items = items_of(cell);
        if (items.empty()) return;
        holder.credentials.expires = read_expiry(without_time(joined(items, ";")), format_.reading);
      });
    }
    remove_repeats(attributes);
    return holder;
  }

 private:
  template <class Read>
  void in_column(const Table::Row& row, std::size_t column, Read read) const {
    const auto place = [&] { return row.place + ", column " + in_quotes(table_.columns[column]); };
    try {
      read(column < row.cells.size() ? row.cells[column] : Cell{});
    } catch (const policy::AmbiguousDate& error) {
      throw Error(Reason::date_order_needed, error.what()).about(place());
    } catch (const Error& error) {
      throw error.about(place());
    }
  }

  static std::string key_name(const Cell& cell) {
    if (cell.items.size() != 1) {
      throw bad_roster("it needs one name", "name the person, or delete the row");
    }
    std::string name = read_key_name(cell.items[0]);
    if (name.starts_with('.') || name.find_first_of("/\\") != name.npos) {
      throw bad_roster(
          in_quotes(name) + " cannot name a file: it holds a slash or begins with a dot",
          Reason::name_column_needed);
    }
    return name;
  }

  policy::Attribute listed(const std::string& item, bool from_json_list) const {
    policy::Attribute attribute = policy::parse_attribute(item, format_.reading);
    const bool has_comma = (attribute.name + attribute.value.text).find(',') != std::string::npos;
    const bool quoted = item.find('"') != item.npos || item.find("\u201c") != item.npos;
    if (has_comma && !quoted && !from_json_list) {
      throw bad_roster(
          in_quotes(trimmed(item)) + " is ambiguous: one attribute with a comma, or several",
          "part attributes with ';' or '|'; to keep a comma, put the name or the value in double "
          "quotes");
    }
    return attribute;
  }

  std::optional<std::size_t> find_column(const std::string& name) const {
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      if (column_key(table_.columns[i]) != column_key(name)) continue;
      if (found) {
        throw bad_roster("it has two columns called " + in_quotes(name), "rename or delete one");
      }
      found = i;
    }
    return found;
  }

  std::size_t require_column(const std::string& name) const {
    if (const auto found = find_column(name)) return *found;
    std::vector<std::string> names;
    for (const std::string& column : table_.columns) names.push_back(in_quotes(column));
    throw bad_roster(
        "it has no column " + in_quotes(name) + "; it has " + joined(names, ", "),
        name == format_.name_column ? Reason::name_column_needed : Reason::columns_needed);
  }

  void choose(const std::string& choice) {
    const std::size_t sign = choice.rfind('=');
    const std::string column = choice.substr(0, sign), name = choice.substr(sign + 1);
    const std::size_t index = require_column(column);
    if (column_key(name) == "expires") {
      expires_ = index;
    } else if (column_key(name) == "attributes") {
      attributes_ = index;
    } else {
      valued_.emplace_back(index, concerning("column " + in_quotes(column), [&] {
                             return policy::read_name(name, format_.reading.letter_case);
                           }));
    }
  }

  // Exports hold salaries too, and an attribute is visible in the ledger and in the key.
  void refuse_other_columns() const {
    std::vector<std::string> others;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const auto is_filled = [i](const Table::Row& row) {
        return i < row.cells.size() && !row.cells[i].items.empty();
      };
      if (i == name_ || i == attributes_ || i == expires_) continue;
      if (!table_.columns[i].empty()) {
        others.push_back(in_quotes(table_.columns[i]));
      } else if (std::any_of(table_.rows.begin(), table_.rows.end(), is_filled)) {
        others.push_back("column " + std::to_string(i + 1) + " (which has no name)");
      }
    }
    if (others.empty()) return;
    throw bad_roster("it has other columns: " + joined(others, ", "), Reason::columns_needed);
  }

  const Table& table_;
  const RosterFormat& format_;
  std::size_t name_;
  std::optional<std::size_t> attributes_, expires_;
  std::vector<std::pair<std::size_t, std::string>> valued_;  // a column, and its attribute's name
};

// Text among numbers or dates is what a spreadsheet makes of one that it has formatted or lost.
void check_kinds(const Context& context, const Roster& roster) {
  std::set<std::string> ordered;
  for (const Person& person : roster.people) {
    for (const policy::Attribute& attribute : person.holder.credentials.attributes) {
      if (policy::Leaf::of(attribute).is_range()) ordered.insert(attribute.name);
    }
  }
  for (const Person& person : roster.people) {
    for (const policy::Attribute& attribute : person.holder.credentials.attributes) {
      if (attribute.value.kind != policy::Kind::text || !ordered.contains(attribute.name) ||
          warning_about(attribute)) {
        continue;
      }
      context.warn(
          {Reason::doubtful_roster, person.place + ": " + in_quotes(to_string(attribute)) +
                                        " is text, where other rows have a number or a date"});
    }
  }
}

Roster read_people(const Context& context, const Table& table, const RosterFormat& format) {
  if (table.rows.empty()) throw bad_roster("it lists nobody", "give it a row for each person");
  const RowReader reader(table, format);
  const policy::Day today = policy::today(context.clock);
  Roster roster;
  std::map<std::string, std::string> places;
  for (const Table::Row& row : table.rows) {
    const format::Holder holder = reader.read(row, today);
    const std::string& name = holder.name.value();
    concerning(row.place, [&] {
      const auto [first, is_new] = places.try_emplace(comparable_name(name), row.place);
      if (&row == &table.rows.back() &&
          (first->first == "total" || first->first == "grand total" || first->first == "sum")) {
        throw bad_roster(in_quotes(name) + " looks like a row of totals, not a person",
                         "delete the row");
      }
      if (!is_new) {
        throw bad_roster(
            "the name " + in_quotes(name) + " is a duplicate of that in " + first->second,
            Reason::name_column_needed);
      }
      policy::Credentials longest = holder.credentials;
      longest.serial = policy::largest_value(policy::Kind::serial);
      longest.labels();
    });
    for (const std::string& warning : warnings_about(holder)) {
      context.warn({Reason::doubtful_roster, row.place + ": " + warning});
    }
    roster.people.push_back({row.place, holder});
  }
  check_kinds(context, roster);
  const auto has_none = [](const Person& person) {
    return person.holder.credentials.attributes.empty();
  };
  if (std::all_of(roster.people.begin(), roster.people.end(), has_none)) {
    throw bad_roster("nobody in it has an attribute", Reason::columns_needed);
  }
  return roster;
}

}  // namespace

Roster read_roster(const Context& context, const std::string& path, const RosterFormat& format) {
  const std::string shown = io::InputFile::shown(path);
  try {
    Roster roster = read_people(context, read_table(path, format.name_column), format);
    roster.name = shown;
    return roster;
  } catch (const Error& error) {
    throw error.within(shown);
  }
}

void require_declared(const format::Declarations& declared, const Roster& roster) {
  if (declared.empty()) return;
  for (const Person& person : roster.people) {
    concerning(roster.name + ", " + person.place, [&] {
      for (const policy::Attribute& attribute : person.holder.credentials.attributes) {
        require_declared(declared, policy::Leaf::of(attribute));
      }
    });
  }
}

policy::Day read_expiry(std::string_view text, const policy::Reading& reading) {
  const std::string plain = policy::normalise(text.substr(0, 256), policy::Case::folded);
  // The second is how databases say it.
  if (plain == "never" || plain == "9999-12-31") return policy::last_day;
  const std::string hint = "write it with the whole year, as in 2027-03-01, or write 'never'";
  try {
    if (const auto day = policy::read_date(plain, reading)) return *day;
  } catch (const policy::AmbiguousDate& error) {
    throw policy::AmbiguousDate({Reason::invalid, error.what(), hint});
  } catch (const Error& error) {
    throw Error(error.reason(), error.what(), hint);
  }
  throw Error(Reason::invalid, in_quotes(text) + " is not a date", hint);
}

std::vector<std::string> warnings_about(const format::Holder& holder) {
  const policy::Credentials& credentials = holder.credentials;
  std::vector<std::string> warnings;
  for (const policy::Attribute& attribute : credentials.attributes) {
    if (auto warning = warning_about(attribute)) warnings.push_back(std::move(*warning));
  }
  if (credentials.expires < holder.issued) {
    warnings.push_back("the last day, " + policy::format_date(credentials.expires) +
                       ", is in the past, so the key will open no new file");
  }
  return warnings;
}

}  // namespace cpabe::authority
