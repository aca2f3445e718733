// CSV as in RFC 4180, and as spreadsheets and people really write it.
//
// libcsv is not used, because it runs a cell such as  "Night Shift"; nurse  into the next rows.
#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "roster/limits.hpp"
#include "roster/table.hpp"

namespace cpabe::roster {
namespace {

using Cells = std::vector<std::string>;

constexpr const char* quoting_hint =
    "put double quotes around a cell that holds the separator or a quote, and double each quote in "
    "it";
constexpr std::string_view cell_separators = ",;\t|";
constexpr std::size_t most_title_lines = 100;

class Records {
 public:
  Records(std::string_view text, char separator) : text_(text), separator_(separator) {}

  bool at_end() const { return text_.empty(); }

  void read(Cells& cells) {
    size_at_row_start_ = text_.size();
    cells.clear();
    do {
      if (cells.size() == max_row_cells) {
        throw Error(Reason::invalid, "a row may have at most " + counted(max_row_cells, "cell"),
                    "export only the columns that are needed");
      }
      cells.push_back(cell());
    } while (take(separator_));
    skip_line_end();
  }

  void skip_line() {
    take_until('\n');
    skip_line_end();
  }

 private:
  bool take(char c) {
    const bool found = text_.starts_with(c);
    if (found) text_.remove_prefix(1);
    return found;
  }

  // CR CR LF is a CRLF file that was written in text mode once more.
  void skip_line_end() {
    if (text_.starts_with("\r\r\n")) take('\r');
    take('\r');
    take('\n');
  }

  // Stops at the end of the line too.
  std::string_view take_until(char end) {
    const auto is_end = [end](char c) { return c == end || c == '\r' || c == '\n'; };
    const std::string_view run(text_.begin(), std::find_if(text_.begin(), text_.end(), is_end));
    text_.remove_prefix(run.size());
    return run;
  }

  void skip_quotation() {
    while (take('"')) {
      const std::size_t closing = text_.substr(0, max_row_bytes).find('"');
      if (closing == text_.npos)
        throw Error(Reason::invalid, "a quote is never closed", quoting_hint);
      text_.remove_prefix(closing + 1);
    }
  }

  std::string cell() {
    while (take(' ')) continue;
    const std::string_view start = text_;
    skip_quotation();
    const std::string_view rest = take_until(separator_);
    if (size_at_row_start_ - text_.size() > max_row_bytes) throw row_too_large();
    const std::string_view whole = start.substr(0, start.size() - text_.size());
    if (!whole.starts_with('"')) return std::string(policy::without_outer_space(whole));
    if (trimmed(rest).empty()) {
      return std::string(
          policy::without_outer_space(policy::read_quotation(whole).value().content));
    }

    // As typed by hand:  "Cardiologist Hospital"; nurse
    if (whole.find_first_of("\r\n") != whole.npos) {
      throw Error(Reason::invalid, "a quote is never closed", quoting_hint);
    }
    return std::string(trimmed(whole));
  }

  std::string_view text_;
  char separator_;
  std::size_t size_at_row_start_ = 0;
};

// A line near the top, which may be the header.
struct TopLine {
  Records rest;
  Cells cells;
  std::size_t row;
};

std::size_t filled(std::span<const std::string> cells) {
  return cells.size() - static_cast<std::size_t>(std::count(cells.begin(), cells.end(), ""));
}

// Stops when `visit` returns true.
template <class Visit>
void visit_top_lines(std::string_view text, char separator, Visit visit) {
  Records lines(text, separator);
  for (std::size_t row = 1; row <= most_title_lines && !lines.at_end(); ++row, lines.skip_line()) {
    TopLine line{lines, {}, row};
    try {
      line.rest.read(line.cells);
    } catch (const Error&) {
      continue;  // a title may hold anything
    }
    if (visit(line)) return;
  }
}

// The header is the first line that has the name column, and the separator is the one that splits
// it into the most columns.
std::optional<TopLine> find_header(std::string_view text, const std::string& name_column) {
  const std::string name_key = column_key(name_column);
  const auto is_name = [&](const std::string& cell) { return column_key(cell) == name_key; };
  std::optional<TopLine> best;
  for (const char separator : cell_separators) {
    visit_top_lines(text, separator, [&](const TopLine& line) {
      if (std::none_of(line.cells.begin(), line.cells.end(), is_name)) return false;
      if (!best || filled(line.cells) > filled(best->cells)) best = line;
      return filled(line.cells) > 1;  // the name with no other column may be just a title
    });
  }
  return best;
}

// For a message only: the first of the fullest lines that have the commonest number of cells.
Cells likely_header(std::string_view text) {
  struct Width {
    std::size_t lines = 0;
    Cells fullest;
  };
  Cells best;
  for (const char separator : cell_separators) {
    std::map<std::size_t, Width, std::greater<>> widths;
    visit_top_lines(text.substr(0, 1 << 16), separator, [&](const TopLine& line) {
      if (best.empty() && filled(line.cells) > 0) best = line.cells;
      if (filled(line.cells) < 2) return false;
      Width& width = widths[line.cells.size()];
      ++width.lines;
      if (filled(line.cells) > filled(width.fullest)) width.fullest = line.cells;
      return false;
    });
    const auto commonest =
        std::ranges::max_element(widths, {}, [](const auto& entry) { return entry.second.lines; });
    if (commonest != widths.end() && filled(commonest->second.fullest) > filled(best)) {
      best = commonest->second.fullest;
    }
  }
  return best;
}

// An unquoted separator inside a cell pushes the later cells into the wrong columns. If the last
// cell is empty, the only sign is that the row is wider than the others. Some tools end every row
// with a separator, so empty cells beyond the header are allowed if all rows have as many.
class WidthCheck {
 public:
  explicit WidthCheck(const Table& table) : table_(table), header_(table.headings.size()) {}

  void add(const Cells& cells, std::size_t row) {
    ++rows_;
    narrowest_ = std::min(narrowest_, cells.size());
    if (cells.size() > widest_) std::tie(widest_, widest_row_) = std::pair(cells.size(), row);
    if (widest_ > std::max(header_, narrowest_)) throw too_wide(widest_row_);
    if (filled(std::span(cells).subspan(std::min(header_, cells.size()))) > 0) throw too_wide(row);
  }

  // A single row has no other to be compared with.
  void finish() const {
    if (rows_ == 1 && widest_ > header_) throw too_wide(widest_row_);
  }

 private:
  Error too_wide(std::size_t row) const {
    const std::string cause =
        "it has " + counted(widest_, "cell") + ", but the header has " + std::to_string(header_);
    return Error(Reason::invalid, cause,
                 std::string(quoting_hint) + "; remove a separator that is too many")
        .about(table_.place(row));
  }

  const Table& table_;
  std::size_t header_, rows_ = 0, narrowest_ = SIZE_MAX, widest_ = 0, widest_row_ = 0;
};

class CsvTable final : public Table {
 public:
  CsvTable(TopLine header, bool ends_with_line_break)
      : header_(std::move(header)), ends_with_line_break_(ends_with_line_break) {
    for (const std::string& name : header_.cells) headings.push_back({name});
  }

  void read_rows(const std::vector<bool>& wanted,
                 const std::function<void(const Row&)>& take) const override {
    Records records = header_.rest;
    WidthCheck widths(*this);
    bool rows_are_whole = true;  // some tools leave out the empty cells at the end of a row
    Cells cells;
    Row row{header_.row, std::vector<Cell>(headings.size())};
    for (std::size_t used = 0; !records.at_end();) {
      ++row.number;
      try {
        records.read(cells);
      } catch (const Error& error) {
        throw error.about(place(row.number));
      }
      // The header comes again where two exports were joined.
      if (filled(cells) == 0 || cells == header_.cells) continue;
      if (cells.size() < headings.size()) {
        if (rows_are_whole && records.at_end() && !ends_with_line_break_) {
          throw Error(Reason::invalid,
                      "the file ends in the middle of it, so the roster may be cut short",
                      "export it again, or complete the row")
              .about(place(row.number));
        }
        rows_are_whole = false;
      }
      widths.add(cells, row.number);
      for (Cell& cell : std::span(row.cells).first(used)) cell.items.clear();
      used = std::min(cells.size(), headings.size());
      for (std::size_t i = 0; i < used; ++i) {
        if (wanted[i] && !cells[i].empty()) row.cells[i].items.push_back(std::move(cells[i]));
      }
      take(row);
    }
    widths.finish();
  }

 private:
  TopLine header_;
  bool ends_with_line_break_;
};

}  // namespace

std::unique_ptr<Table> open_csv(std::string_view text, const std::string& name_column) {
  if (std::optional<TopLine> header = find_header(text, name_column)) {
    return std::make_unique<CsvTable>(std::move(*header),
                                      text.ends_with('\n') || text.ends_with('\r'));
  }
  const std::string_view start = trimmed(text).substr(0, max_row_bytes + 1);
  if (start.size() > max_row_bytes && start.find_first_of("\r\n") == start.npos)
    throw row_too_large();
  throw no_such_column(name_column, likely_header(text), Reason::name_column_needed);
}

}  // namespace cpabe::roster
