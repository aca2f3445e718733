// Which rows of a roster count.
#pragma once

#include "roster/findings.hpp"

namespace cpabe::roster {

class RowFilter {
 public:
  RowFilter(const Table& table, Columns& columns, const RosterFormat& format);

  // A row is `excluded` if a condition speaks against the person: it is negated, or is about the
  // state of their account. If it merely lacks a value that is asked for, it is `not_chosen`.
  enum class Verdict { kept, not_chosen, excluded };
  Verdict judge(const Row& row) const;

  // For a row that is kept: counts a finding if a negated condition was probably meant to hit it.
  void check_exclusions(const Row& row, Findings& findings) const;

  // Counts a finding if a column that directories use for the purpose marks the row as disabled.
  void check_enabled(const Row& row, Findings& findings) const;
  // Marks the columns that check_enabled needs.
  void add_status_columns(std::vector<bool>& wanted) const;

 private:
  struct Test {
    const Column* column;
    const RowCondition* condition;
    std::string key;  // the condition's value, in the form in which text is compared
    bool is_of_status = false;
  };
  using IsDisabled = bool (*)(const std::string& value);

  bool holds_value(const Row& row, const Test& test) const;

  const Columns& columns_;
  const policy::Reading& reading_;
  std::vector<Test> tests_;
  std::deque<std::pair<Column, IsDisabled>> status_columns_;
};

}  // namespace cpabe::roster
