// The caller's choices of how a roster is to be read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/attribute.hpp"

namespace cpabe::roster {

template <class Setting>
struct ForColumn {
  std::string column;
  Setting setting;
};

// A row is kept if the column holds the value or, with `negated`, if it does not.
struct RowCondition {
  std::string column, value;
  bool negated = false;
};

struct RosterFormat {
  std::string name_column = "name";
  std::optional<std::string> request_column, person_column;
  // Each is COLUMN or COLUMN=NAME. Without the list, a roster that has other columns is refused.
  std::optional<std::vector<std::string>> columns;
  policy::Reading reading;
  policy::Day default_expiry = policy::last_day;
  std::vector<policy::Attribute> common_attributes;  // everybody gets these

  std::optional<std::string> encoding;
  std::optional<std::string> rows_path;  // in JSON, of the list of people
  std::vector<RowCondition> conditions;
  bool merge = false;  // rows with the same name are one person
  std::vector<ForColumn<std::string>> separators, patterns;
  std::vector<ForColumn<policy::Kind>> types;
};

}  // namespace cpabe::roster
