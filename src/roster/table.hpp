// A roster's file as rows of cells, before the cells are given a meaning.
#pragma once

#include <functional>
#include <memory>

#include "base/error.hpp"
#include "io/stream.hpp"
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
  std::string row_word = "row";          // "line" in JSON Lines
  std::optional<std::string> next_page;  // the JSON field that says that more is to come
};

// The form in which column names are compared.
std::string column_key(std::string_view name);

// The list has a space at either end, and between its words.
bool is_among(std::string_view word, std::string_view list);

// `names` are those that the table has instead.
Error no_such_column(const std::string& name, std::span<const std::string> names, Reason reason);
Error row_too_large();
Error lists_nobody();

// The file as UTF-8. Throws for a kind of file that is no roster.
std::string read_roster_text(io::Source& file, const std::optional<std::string>& encoding);

// These refer to the text, which must outlive the table. The first chooses one of the others.
std::unique_ptr<Table> open_table(std::string_view text, const RosterFormat& format);
std::unique_ptr<Table> open_csv(std::string_view text, const std::string& name_column);
std::unique_ptr<Table> open_json_table(std::string_view text, const RosterFormat& format);

}  // namespace cpabe::roster
