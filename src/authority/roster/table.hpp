// A roster's file as rows of cells, before they mean anything.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace cpabe::authority {

inline constexpr std::size_t max_roster_rows = 1'000'000;

struct Cell {
  std::vector<std::string> items;  // none if it is empty
  bool is_list = false;            // a JSON list, whose items are never split further
  bool is_unreadable = false;      // JSON that is nested too deeply to be a value
};

struct Table {
  struct Row {
    std::string place;  // "row 7"
    std::vector<Cell> cells;
  };

  std::vector<std::string> columns;
  std::vector<Row> rows;  // none is empty; one may have fewer cells than there are columns

  void add(Row row);  // throws past the limit
};

// The form in which column names are compared.
std::string column_key(std::string_view name);

// Both take UTF-8. The header of a CSV is the first line that has the name column.
Table read_csv(std::string_view text, const std::string& name_column);
Table read_json_table(std::string_view text);

}  // namespace cpabe::authority
