// Warnings about a roster's cells: one for each kind in each column, with a count of the rest.
#pragma once

#include <deque>

#include "roster/column.hpp"

namespace cpabe::roster {

class Findings {
 public:
  struct Finding {
    Error first;
    std::string heading;
    std::size_t count = 0;  // for the caller to raise
  };

  explicit Findings(const Table& table) : table_(table) {}

  // `kind` tells a column's findings apart. `describe` gives the Error, and runs only once for
  // each.
  template <class Describe>
  Finding& of(const Column& column, std::string_view kind, std::size_t row, Describe describe) {
    Finding*& finding = by_kind_[{column.index, kind}];
    if (finding == nullptr) {
      finding = &all_.emplace_back(Finding{describe().about(table_.place(row)), column.heading});
    }
    return *finding;
  }

  // Null unless the attribute is probably not what the item was meant as. `is_whole` says that the
  // item gave the name too, as in the column "attributes".
  Finding* about_item(const Column& column, const Row& row, std::string_view item,
                      const policy::Attribute& attribute, bool is_whole);

  // Counts a finding if the column has had a date in the other order.
  void check_date_order(const Column& column, std::size_t row, std::string_view date);
  // Counts a finding if the cell was split at the end of something like "&amp;".
  void check_split(const Column& column, const Row& row, const CellItems& split);

  void report(const Context& context) const;

 private:
  const Table& table_;
  std::deque<Finding> all_;
  std::map<std::pair<std::size_t, std::string_view>, Finding*> by_kind_;
  // A column's first date in each order, with its row.
  std::map<std::pair<std::size_t, policy::DateOrder>, std::string> date_examples_;
};

}  // namespace cpabe::roster
