// Reads a row of a roster as a person.
#pragma once

#include "roster/findings.hpp"
#include "roster/roster_builder.hpp"

namespace cpabe::roster {

class RowReader {
 public:
  // Gives each column its role, and starts the roster's report on it.
  RowReader(const Table& table, const RosterFormat& format, Columns& columns, Findings& findings,
            Roster& roster, RosterBuilder& builder);

  // Call these two once the columns have their settings.
  void check_types() const;
  void refuse_other_columns(std::vector<bool>& wanted);

  Person read(const Row& row);

  // Adds the findings that need all rows.
  void finish();

  const Column& name_column() const { return *sources_.front().column; }

 private:
  using Role = ColumnReport::Role;

  struct KnownItem {
    AttributeId id;
    Findings::Finding* finding;
  };
  struct Source {
    const Column* column;
    // Most cells repeat an earlier one, and reading an attribute is slow.
    std::unordered_map<std::string, KnownItem> known = {};
  };

  void add_source(std::size_t index, Role role, const std::string& attribute_name = {});
  std::string read_name(const Row& row) const;
  const format::Request* read_request(const Row& row, const Column& column);
  const std::string* read_id(const Row& row, const Column& column);
  policy::Day read_last_day(const Row& row, const Column& column);
  void read_attributes(const Row& row, std::size_t source, Person& person);
  KnownItem read_item(const Row& row, std::size_t source, const std::string& item);
  policy::Attribute whole_attribute(const Column& column, const Cell& cell,
                                    const std::string& item) const;

  const Table& table_;
  const RosterFormat& format_;
  Columns& columns_;
  Findings& findings_;
  Roster& roster_;
  RosterBuilder& builder_;
  std::vector<Source> sources_;  // in the order of the roster's column reports
  std::vector<std::size_t> nameless_columns_;
  std::vector<AttributeId> common_;
  bool attributes_named_ = false;
  std::size_t known_items_ = 0;
};

}  // namespace cpabe::roster
