#include "authority/roster/table.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/unicode.hpp"

namespace cpabe::authority {

void Table::add(Row row) {
  const auto is_empty = [](const Cell& cell) { return cell.items.empty() && !cell.is_unreadable; };
  if (std::all_of(row.cells.begin(), row.cells.end(), is_empty)) return;
  if (rows.size() == max_roster_rows) {
    throw Error(Reason::invalid, "a roster may have at most " + counted(max_roster_rows, "row"),
                "split it among several authorities");
  }
  rows.push_back(std::move(row));
}

std::string column_key(std::string_view name) {
  try {
    return policy::normalise(name.substr(0, 4096), policy::Case::folded);
  } catch (const Error&) {
    return std::string(name);  // a column that goes unused may be called anything
  }
}

}  // namespace cpabe::authority
