// How the cells of one column are taken apart and read.
#pragma once

#include <map>

#include "base/regex.hpp"
#include "roster/table.hpp"

namespace cpabe::roster {

struct CellItems {
  std::vector<std::string> items;
  std::string separator = {};  // the first at which the cell was split, if any
};

class Column {
 public:
  Column(std::size_t position, std::string name) : index(position), heading(std::move(name)) {}

  // The cell's values: split, and then searched with the pattern.
  CellItems items_of(const Row& row) const { return take_apart(row.cells[index], true); }
  // The same for a cell that is split only at separators that the caller chose.
  CellItems whole_items_of(const Row& row) const { return take_apart(row.cells[index], false); }

  // The attribute `name = item`.
  policy::Attribute attribute_of(const std::string& name, std::string_view item,
                                 const policy::Reading& reading) const;

  Error needs_pattern(const std::string& cause) const;
  Error needs_type(const std::string& cause, const std::string& suggestion) const;

  bool has_chosen_items() const { return separators || pattern; }

  std::size_t index;
  std::string heading;
  std::optional<std::string> separators;
  std::optional<Regex> pattern;
  std::optional<Type> type;

 private:
  CellItems take_apart(const Cell& cell, bool split_by_default) const;
};

// The columns of a table that are in use.
class Columns {
 public:
  explicit Columns(const Table& table) : table_(table) {}

  const Column& use(std::size_t index);
  // Call it after the last `use`. Throws for a setting of a column that is not in use.
  void apply_settings(const RosterFormat& format);

  std::vector<bool> in_use() const;

 private:
  const Table& table_;
  std::map<std::size_t, Column> columns_;
};

// Whether the item is in quotes as a whole, or is written as text( ).
bool is_quoted_item(std::string_view item);

void refuse_placeholder(std::string_view item);

// It may be written as 4.0, 4,00 or +4.
std::optional<std::uint64_t> whole_number_in(std::string_view text);

}  // namespace cpabe::roster
