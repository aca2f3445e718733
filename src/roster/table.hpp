// A roster's file as rows of cells, before the cells are given a meaning.
#pragma once

#include <memory>

#include "base/context.hpp"
#include "roster/format.hpp"

namespace cpabe::roster {

struct Cell {
  std::vector<std::string> items;  // none if it is empty
  bool is_list = false;            // a JSON list, whose items are not split by default
  bool is_object = false;          // the JSON object "attributes", whose items are "name = value"
  bool is_unreadable = false;      // JSON that is nested too deeply to be a value
};

struct Row {
  std::size_t number = 0;
  std::vector<Cell> cells;  // one for each column
};

// Only one row is in memory at a time, beside the text.
class Table {
 public:
  struct Heading {
    std::string name;
    bool is_nested = false;  // a JSON path such as profile.login
  };

  virtual ~Table() = default;

  // Skips empty rows. The cells of a column that is not `wanted` may be left empty.
  virtual void read_rows(const std::vector<bool>& wanted,
                         const std::function<void(const Row&)>& take) const = 0;

  // Both throw if two columns have the name, and the second throws `missing` if none has.
  std::optional<std::size_t> find_column(const std::string& name) const;
  std::size_t require_column(const std::string& name, Reason missing) const;

  std::string place(std::size_t row) const { return row_word + " " + std::to_string(row); }

  std::vector<Heading> headings;
  std::string row_word = "row";  // "line" in JSON Lines
};

// The form in which column names are compared.
std::string column_key(std::string_view name);

// `names` are those that the table has instead.
Error no_such_column(const std::string& name, std::span<const std::string> names, Reason reason);
Error row_too_large();

// The file as UTF-8. Throws for a kind of file that is no roster.
std::string read_roster_text(const std::string& path, const std::optional<std::string>& encoding);

// These refer to the text and the context, which must outlive the table. The first chooses one of
// the others.
std::unique_ptr<Table> open_table(const Context& context, std::string_view text,
                                  const RosterFormat& format);
std::unique_ptr<Table> open_csv(const Context& context, std::string_view text,
                                const std::string& name_column);
std::unique_ptr<Table> open_json_table(const Context& context, std::string_view text,
                                       const RosterFormat& format);

}  // namespace cpabe::roster
