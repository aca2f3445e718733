#include "roster/row_filter.hpp"

#include "roster/dates.hpp"
#include "base/text.hpp"
#include "policy/doubts.hpp"

namespace cpabe::roster {
namespace {

bool says_no(const std::string& value) {
  return value == "false" || value == "no" || value == "n" || value == "0";
}
bool says_yes(const std::string& value) {
  return value == "true" || value == "yes" || value == "y" || value == "1";
}

bool is_inactive_status(const std::string& value) {
  constexpr std::array<std::string_view, 9> words = {"archived", "deactivated", "deprovisioned",
                                                     "disabled", "inactive",    "locked_out",
                                                     "staged",   "suspended",   "terminated"};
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

// Whether the text has the value between signs that often separate values, as in "CN=value,DC=x".
bool has_between_signs(std::string_view text, std::string_view value) {
  const auto is_sign = [](char c) {
    return std::string_view(",;|=/\"").find(c) != std::string_view::npos;
  };
  for (std::size_t at = text.find(value); at != text.npos; at = text.find(value, at + 1)) {
    const std::string_view before = trimmed(text.substr(0, at)),
                           after = trimmed(text.substr(at + value.size()));
    if ((before.empty() || is_sign(before.back())) && (after.empty() || is_sign(after.front())))
      return true;
  }
  return false;
}

// Other spellings of one number, date or text, which would give a key the same attribute.
bool reads_as(const std::string& item, const std::string& key) {
  const auto number = parse_decimal(item);
  if (number) return number == parse_decimal(key);
  const std::string plain = policy::without_quotes(without_time(item));
  return plain.size() != item.size() && column_key(plain) == key;
}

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
    if (known == status_headings.end()) continue;
    for (Test& test : tests_) test.is_of_status = test.is_of_status || test.column->index == i;
    if (std::ranges::any_of(tests_, chooses)) continue;
    status_columns_.emplace_back(std::piecewise_construct, std::forward_as_tuple(i, heading),
                                 std::forward_as_tuple(known->second));
  }
}

bool RowFilter::holds_value(const Row& row, const Test& test) const {
  const Column& column = *test.column;
  const CellItems split = column.items_of(row);
  // A cell in which a pattern finds nothing is neither empty nor filled.
  if (test.key.empty())
    return test.condition->negated || !column.pattern ? split.items.empty()
                                                      : row.cells[column.index].items.empty();
  if (column.type && column.type != policy::Kind::text) {
    const auto read = [&](const std::string& item) {
      return column.attribute_of("", item, reading_);
    };
    const policy::Attribute wanted = read(test.condition->value);
    return std::ranges::any_of(split.items,
                               [&](const std::string& item) { return read(item) == wanted; });
  }
  // In doubt a row is left out, so a condition that excludes takes other spellings too.
  const auto is_value = [&](const std::string& item) {
    return column_key(item) == test.key ||
           (test.condition->negated && !column.type && reads_as(item, test.key));
  };
  const bool taken_apart = !split.separator.empty() || column.pattern;
  return std::ranges::any_of(split.items, is_value) ||
         (taken_apart && std::ranges::any_of(row.cells[column.index].items, is_value));
}

RowFilter::Verdict RowFilter::judge(const Row& row) const {
  Verdict verdict = Verdict::kept;
  for (const Test& test : tests_) {
    const bool holds = columns_.in_cell(row, *test.column, [&] { return holds_value(row, test); });
    if (holds != test.condition->negated) continue;
    if (test.condition->negated || test.is_of_status) return Verdict::excluded;
    verdict = Verdict::not_chosen;
  }
  return verdict;
}

void RowFilter::check_exclusions(const Row& row, Findings& findings) const {
  for (const Test& test : tests_) {
    if (!test.condition->negated || test.key.empty()) continue;
    const Column& column = *test.column;
    for (const std::string& cell : row.cells[column.index].items) {
      const std::string text = column_key(cell);
      const bool is_lost = policy::doubt_about({column.heading, {policy::Kind::text, text}}) ==
                           policy::Doubt::placeholder;
      if (!is_lost && (column.pattern || !has_between_signs(text, test.key))) continue;
      const auto describe = [&] {
        const std::string cause =
            "the row is used, although its cell " + in_quotes(cell) +
            (is_lost ? " has lost its value, which may have been " : " contains ") +
            in_quotes(test.condition->value);
        if (is_lost) return Error(Reason::doubtful_roster, cause, "export the column again");
        return Error(text.starts_with("cn=") ? Reason::extract_needed : Reason::split_needed, cause)
            .with_values({column.heading, text.find(',') == text.npos ? "" : ","});
      };
      ++findings
            .of(column, is_lost ? "lost in a condition" : "nearly excluded", row.number, describe)
            .count;
    }
  }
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

}  // namespace cpabe::roster
