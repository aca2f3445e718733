// Which rows of a roster count.
#pragma once

#include "roster/account_state.hpp"
#include "roster/column.hpp"
#include "roster/findings.hpp"
#include "roster/roster.hpp"

namespace cpabe::roster {

class RowFilter {
 public:
  RowFilter(const Table& table, Columns& columns, const RosterFormat& format, Findings& findings,
            const Roster& roster);

  // Call it once the columns have their settings. Marks those that may tell of disabled accounts.
  void prepare(std::vector<bool>& wanted);

  struct Verdict {
    bool is_kept = true, is_doubted = false;
    bool is_disabled = false;  // it is left out for a value that marks it so
    // From 1, a condition that speaks against the person, and does not merely choose other rows.
    std::uint16_t excluded_by = 0;
  };
  Verdict judge(const Row& row) const;

 private:
  struct Test {
    const Column* column;
    const RowCondition* condition;
    std::string key;  // the condition's value, in the form in which text is compared
    StateColumn state;
    bool is_ignored, speaks_of_person;
    std::optional<policy::Attribute> quantity = {};  // the value, in a column of numbers or dates
  };

  bool holds_value(const Row& row, const Test& test) const;
  bool is_marked(const Cell& cell, StateColumn state) const;
  bool looks_disabled(const Row& row) const;
  void doubt_a_miss(const Row& row, const Test& test) const;

  const Table& table_;
  const RosterFormat& format_;
  Findings& findings_;
  const Roster& roster_;
  std::vector<Test> tests_;
  std::vector<std::pair<std::size_t, StateColumn>> watched_;
};

}  // namespace cpabe::roster
