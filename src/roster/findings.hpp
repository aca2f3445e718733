// A roster's doubts: one for each kind in each column, with the other rows that have it.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "roster/table.hpp"

namespace cpabe::roster {

// The pattern that takes the common name from an LDAP name.
inline constexpr const char* common_name_pattern = R"(^[Cc][Nn]=(([^,\]|\\.)+))";

class Findings {
 public:
  void add(const Error& doubt, std::string_view heading = {});
  // The same, and names the cell.
  void add(const Error& doubt, const Table& table, std::size_t row, const std::string& heading);

  // A doubt about the file or a column is one that a choice in RosterFormat settles.
  std::vector<Error> about_columns() const { return all(true); }
  std::vector<Error> about_rows() const { return all(false); }
  bool empty() const { return all_.empty(); }

  // What the rest of the roster shows, and a suggestion must therefore agree with.
  std::set<std::string> split_columns;
  std::set<policy::DateOrder> date_orders;

 private:
  struct Finding {
    Error first;
    std::size_t others = 0;
    std::string listed = {};
  };

  std::vector<Error> all(bool of_columns) const;

  std::deque<Finding> all_;
  std::map<std::string, Finding*> by_kind_;
};

// Makes the choice that the doubt's values suggest. Returns false if they suggest none, or if the
// format has made that choice already.
bool settle(const Error& doubt, RosterFormat& format);

}  // namespace cpabe::roster
