#include "roster/row_filter.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "roster/dates.hpp"

namespace cpabe::roster {
namespace {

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
  if (const auto number = whole_number_in(item)) return number == whole_number_in(key);
  if (item.find('\xef') != item.npos)  // the first byte of each full-width letter
    return policy::read_text(item, policy::Case::folded).text == key;
  const std::string plain =
      date_of_timestamp(item).value_or(policy::without_quotes(without_time(item)));
  return plain.size() != item.size() && column_key(plain) == key;
}

}  // namespace

RowFilter::RowFilter(const Table& table, Columns& columns, const RosterFormat& format,
                     Findings& findings, const Roster& roster)
    : table_(table), format_(format), findings_(findings), roster_(roster) {
  for (const RowCondition& condition : format.conditions) {
    const Column& column = columns.use(table.require_column(condition.column, Reason::invalid));
    const bool is_ignored = format.ignores(column.heading);
    const StateColumn state = state_column_of(column.heading);
    const bool excludes =
        condition.negated ? !condition.value.empty() : format.merge && state != StateColumn::other;
    tests_.push_back({&column, &condition, column_key(condition.value), state, is_ignored,
                      excludes && !is_ignored});
  }
}

void RowFilter::prepare(std::vector<bool>& wanted) {
  for (Test& test : tests_) {
    const Column& column = *test.column;
    if (test.key.empty() || (column.type != Type::number && column.type != Type::date)) continue;
    test.quantity = concerning("the condition on " + in_quotes(column.heading), [&] {
      return column.attribute_of("", test.condition->value, format_.reading);
    });
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto& [name, is_nested] = table_.headings[i];
    const std::string& heading = name;  // a lambda cannot capture a binding before Clang 16
    const StateColumn state = state_column_of(heading);
    // Whoever asks for one value of the column has chosen that state knowingly.
    const auto chooses = [i](const Test& test) {
      return test.column->index == i && !test.condition->negated;
    };
    const auto has_other_role = [&](const ColumnReport& report) {
      return report.heading == heading && report.role != Role::values;
    };
    if (heading.empty() || (is_nested && state == StateColumn::other) || format_.ignores(heading) ||
        std::ranges::any_of(tests_, chooses) ||
        std::ranges::any_of(roster_.columns, has_other_role)) {
      continue;
    }
    watched_.emplace_back(i, state);
    wanted[i] = true;
  }
}

bool RowFilter::holds_value(const Row& row, const Test& test) const {
  const Column& column = *test.column;
  const CellItems split = column.items_of(row);
  // A cell in which a pattern finds nothing is neither empty nor filled.
  if (test.key.empty())
    return test.condition->negated || !column.pattern ? split.items.empty()
                                                      : row.cells[column.index].items.empty();
  if (test.quantity) {
    return std::ranges::any_of(split.items, [&](const std::string& item) {
      return column.attribute_of("", item, format_.reading) == test.quantity;
    });
  }
  // In doubt a row is left out, so a condition that excludes takes other spellings too.
  const auto is_value = [&](const std::string& item) {
    return column_key(item) == test.key ||
           (test.condition->negated && column.type != Type::text && reads_as(item, test.key));
  };
  const bool taken_apart = !split.separator.empty() || column.pattern;
  return std::ranges::any_of(split.items, is_value) ||
         (taken_apart && std::ranges::any_of(row.cells[column.index].items, is_value));
}

// Throws if a cell that does not hold the condition's value may have been meant to.
void RowFilter::doubt_a_miss(const Row& row, const Test& test) const {
  const Column& column = *test.column;
  const Cell& cell = row.cells[column.index];
  for (const std::string& item : cell.items) refuse_placeholder(item);
  if (!test.condition->negated || test.key.empty() || column.pattern) return;
  const CellItems split = column.items_of(row);
  if (!split.separator.empty()) findings_.split_columns.insert(column.heading);
  for (const std::string& item : split.items) {
    const std::string text = column_key(item);
    const bool is_plural = text == test.key + "s" || test.key == text + "s";
    if (!is_plural && !has_between_signs(text, test.key)) continue;
    const std::string cause = "the row is not left out, although " + in_quotes(item) +
                              " resembles " + in_quotes(test.condition->value);
    if (text.starts_with("cn=" + test.key + ",")) throw column.needs_pattern(cause);
    const bool is_list = !column.separators && !cell.is_list && text.find(',') != text.npos;
    if (is_list && text.find('=') == text.npos)
      throw Error(Reason::split_needed, cause).with_values({column.heading});
    throw Error(Reason::exclusion_missed, cause).with_values({column.heading, item});
  }
}

bool RowFilter::is_marked(const Cell& cell, StateColumn state) const {
  return cell.items.size() == 1 &&
         marks_disabled(state, cell.items[0], roster_.today, format_.reading.date_order);
}

bool RowFilter::looks_disabled(const Row& row) const {
  for (const auto& [index, state] : watched_) {
    if (!is_marked(row.cells[index], state)) continue;
    const std::vector<std::string>& items = row.cells[index].items;
    const std::string &heading = table_.headings[index].name, cell = in_quotes(items[0]);
    const bool has_last_days =
        std::ranges::count(roster_.columns, Role::last_day, &ColumnReport::role) != 0;
    const Error doubt =
        state == StateColumn::leaving_date && !has_last_days
            ? Error(Reason::last_day_unread, cell + " looks like a last day that is past")
                  .with_values({heading})
            : Error(Reason::accounts_disabled, cell + " marks a disabled account")
                  .with_values({heading, ascii_lower(items[0])});
    findings_.add(doubt, table_, row.number, heading);
    return true;
  }
  return false;
}

RowFilter::Verdict RowFilter::judge(const Row& row) const {
  Verdict verdict;
  std::vector<std::pair<const Column*, Error>> doubts;  // they matter only if the row is kept
  for (std::size_t i = 0; i < tests_.size(); ++i) {
    const Test& test = tests_[i];
    try {
      const bool holds = holds_value(row, test);
      if (!holds && !test.is_ignored) doubt_a_miss(row, test);
      if (holds != test.condition->negated) continue;
      if (test.speaks_of_person && verdict.excluded_by == 0)
        verdict.excluded_by = static_cast<std::uint16_t>(i + 1);
      if (!test.is_ignored && is_marked(row.cells[test.column->index], test.state))
        verdict.is_disabled = true;
      verdict.is_kept = false;
    } catch (const Error& doubt) {
      doubts.emplace_back(test.column, doubt);
    }
  }
  if (!verdict.is_kept) return verdict;
  if (looks_disabled(row)) return {.is_kept = false};
  for (const auto& [column, doubt] : doubts)
    findings_.add(doubt, table_, row.number, column->heading);
  return {.is_doubted = !doubts.empty()};
}

}  // namespace cpabe::roster
