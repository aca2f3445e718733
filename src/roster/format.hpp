// The caller's choices of how a roster is to be read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/keys/declarations.hpp"

namespace cpabe::roster {

struct ForColumn {
  std::string column, setting;
};

// A row is kept if the column holds the value or, with `negated`, if it does not.
struct RowCondition {
  std::string column, value;
  bool negated = false;
};

// With `mixed`, each value is a number, a date or text, whatever the column's others are.
enum class Type { text, number, date, mixed };

struct RosterFormat {
  std::optional<std::string> name_column, request_column, person_column;
  // Each is COLUMN or COLUMN=NAME. Without the list, a roster that has other columns is refused.
  std::optional<std::vector<std::string>> columns;
  policy::Reading reading;
  policy::Day default_expiry = policy::last_day;
  std::vector<policy::Attribute> common_attributes;  // everybody gets these
  format::Declarations declared;                     // what is declared is never doubted

  std::optional<std::string> encoding;
  std::optional<std::string> rows_path;  // in JSON, of the list of people
  std::vector<RowCondition> conditions;
  std::vector<std::string> ignored_columns;  // these say nothing of who should have a key
  bool merge = false;                        // rows with the same name are one person
  std::vector<ForColumn> separators, patterns, types;

  std::string names() const { return name_column.value_or("name"); }
  bool ignores(std::string_view column) const;
};

}  // namespace cpabe::roster
