#include "authority/roster/row_filter.hpp"

#include "base/text.hpp"

namespace cpabe::authority {
namespace {

bool says_no(const std::string& value) { return value == "false" || value == "no" || value == "0"; }
bool says_yes(const std::string& value) {
  return value == "true" || value == "yes" || value == "1";
}

bool is_inactive_status(const std::string& value) {
  constexpr std::array<std::string_view, 7> words = {"archived",  "deactivated", "deprovisioned",
                                                     "disabled",  "inactive",    "suspended",
                                                     "terminated"};
  return std::ranges::find(words, value) != words.end();
}

// Active Directory's ACCOUNTDISABLE.
bool has_disable_bit(const std::string& value) {
  return (parse_decimal(value).value_or(0) & 2) != 0;
}

constexpr std::array<std::pair<std::string_view, bool (*)(const std::string&)>, 9> status_headings =
    {{
        {"accountenabled", says_no},
        {"enabled", says_no},
        {"active", says_no},
        {"archived", says_yes},
        {"disabled", says_yes},
        {"suspended", says_yes},
        {"status", is_inactive_status},
        {"status [read only]", is_inactive_status},  // Google Workspace
        {"useraccountcontrol", has_disable_bit},
    }};

}  // namespace

RowFilter::RowFilter(const Table& table, Columns& columns, const RosterFormat& format)
    : columns_(columns), reading_(format.reading) {
  for (const RowCondition& condition : format.conditions) {
    tests_.push_back({&columns.use(table.require_column(condition.column, Reason::invalid)),
                      &condition, column_key(condition.value)});
  }
  for (std::size_t i = 0; i < table.headings.size(); ++i) {
    const std::string& heading = table.headings[i].name;
    const auto known = std::ranges::find(status_headings, column_key(heading),
                                         [](const auto& entry) { return entry.first; });
    // Whoever asks for one value of the column has chosen that state knowingly.
    const auto chooses = [i](const Test& test) {
      return test.column->index == i && !test.condition->negated;
    };
    if (known == status_headings.end() || std::ranges::any_of(tests_, chooses)) continue;
    status_columns_.emplace_back(std::piecewise_construct, std::forward_as_tuple(i, heading),
                                 std::forward_as_tuple(known->second));
  }
}

bool RowFilter::holds_value(const Row& row, const Test& test) const {
  const Column& column = *test.column;
  const CellItems split = column.items_of(row);
  if (test.key.empty()) return split.items.empty();
  if (column.type && column.type != policy::Kind::text) {
    const auto read = [&](const std::string& item) {
      return column.attribute_of("", item, reading_);
    };
    const policy::Attribute wanted = read(test.condition->value);
    return std::ranges::any_of(split.items,
                               [&](const std::string& item) { return read(item) == wanted; });
  }
  const auto is_value = [&](const std::string& item) { return column_key(item) == test.key; };
  return std::ranges::any_of(split.items, is_value) ||
         (!split.separator.empty() && std::ranges::any_of(row.cells[column.index].items, is_value));
}

bool RowFilter::keeps(const Row& row) const {
  return std::ranges::all_of(tests_, [&](const Test& test) {
    return columns_.in_cell(row, *test.column, [&] { return holds_value(row, test); }) !=
           test.condition->negated;
  });
}

void RowFilter::check_enabled(const Row& row, Findings& findings) const {
  for (const auto& status : status_columns_) {
    const Column& column = status.first;
    const std::vector<std::string>& items = row.cells[column.index].items;
    if (items.size() != 1 || !status.second(ascii_lower(items[0]))) continue;
    const auto describe = [&] {
      return Error(Reason::accounts_disabled,
                   in_quotes(column.heading + " = " + items[0]) +
                       " marks a disabled account, but the row is still used")
          .with_values({column.heading, items[0]});
    };
    ++findings.of(column, "disabled", row.number, describe).count;
  }
}

void RowFilter::add_status_columns(std::vector<bool>& wanted) const {
  for (const auto& status : status_columns_) wanted[status.first.index] = true;
}

}  // namespace cpabe::authority
