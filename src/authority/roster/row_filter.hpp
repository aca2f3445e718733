// Which rows of a roster count.
#pragma once

#include "authority/roster/findings.hpp"

namespace cpabe::authority {

class RowFilter {
 public:
  RowFilter(const Table& table, Columns& columns, const RosterFormat& format);

  // Whether the row meets every condition.
  bool keeps(const Row& row) const;

  // Counts a finding if a column that directories use for the purpose marks the row as disabled.
  void check_enabled(const Row& row, Findings& findings) const;
  // Marks the columns that check_enabled needs.
  void add_status_columns(std::vector<bool>& wanted) const;

 private:
  struct Test {
    const Column* column;
    const RowCondition* condition;
    std::string key;  // the condition's value, in the form in which text is compared
  };
  using IsDisabled = bool (*)(const std::string& value);

  bool holds_value(const Row& row, const Test& test) const;

  const Columns& columns_;
  const policy::Reading& reading_;
  std::vector<Test> tests_;
  std::deque<std::pair<Column, IsDisabled>> status_columns_;
};

}  // namespace cpabe::authority
