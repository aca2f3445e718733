// Reads a row of a roster as a person.
#pragma once

#include "roster/column.hpp"
#include "roster/findings.hpp"
#include "roster/roster_builder.hpp"

namespace cpabe::roster {

class RowReader {
 public:
  // Gives each column its role, and starts the roster's report on it.
  RowReader(const Table& table, const RosterFormat& format, Columns& columns, Findings& findings,
            Roster& roster, RosterBuilder& builder);

  // Call it once the columns have their settings.
  void prepare(std::vector<bool>& wanted);

  // The name is empty if it cannot be read.
  Person read(const Row& row);
  // For a row that is left out, and may therefore hold anything.
  std::string name_if_any(const Row& row) const;

  // Adds the findings that need all rows.
  void finish();

 private:
  struct Source {
    const Column* column;
    // Most cells repeat an earlier one, and reading an attribute or a last day is slow.
    std::unordered_map<std::string, std::uint32_t> known = {};
    bool has_fractions = false;  // as in 4.0
    bool has_formatted = false;  // text such as 3.5 or 1 200
  };

  void add_source(std::size_t index, Role role, const std::string& attribute_name = {});
  void remember(Source& source, const std::string& item, std::uint32_t meaning);
  void read_cell(const Row& row, std::size_t source, Person& person);
  std::string read_name(const Row& row) const;
  policy::Day read_last_day(const Row& row, Source& source);
  void read_attributes(const Row& row, std::size_t source, Person& person);
  AttributeId read_item(const Row& row, std::size_t source, const std::string& item);

  const Table& table_;
  const RosterFormat& format_;
  Columns& columns_;
  Findings& findings_;
  Roster& roster_;
  RosterBuilder& builder_;
  std::vector<Source> sources_;  // in the order of the roster's column reports
  std::vector<std::size_t> nameless_columns_;
  std::vector<AttributeId> common_;
  std::vector<bool> meant_;  // by AttributeId: whatever the kind of the other values
  bool attributes_named_ = false;
  std::size_t known_items_ = 0;
};

}  // namespace cpabe::roster
