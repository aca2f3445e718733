// RFC 4180, and what spreadsheets and people make of it.
#include <algorithm>
#include <optional>

#include "authority/roster/table.hpp"
#include "base/text.hpp"
#include "policy/unicode.hpp"

namespace cpabe::authority {
namespace {

constexpr const char* quoting_hint =
    "put double quotes around a cell that holds the separator or a quote, and double each quote in "
    "it";

class Records {
 public:
  Records(std::string_view text, char separator) : text_(text), separator_(separator) {}

  bool at_end() const { return text_.empty(); }

  std::vector<std::string> next() {
    std::vector<std::string> cells{cell()};
    while (take(separator_)) {
      constexpr std::size_t most_cells = 16'384;
      if (cells.size() == most_cells) {
        throw Error(Reason::invalid, "a row may have at most " + counted(most_cells, "cell"),
                    "export only the columns that are needed");
      }
      cells.push_back(cell());
    }
    skip_line_end();
    return cells;
  }

  void skip_line() {
    text_.remove_prefix(std::min(text_.find_first_of("\r\n"), text_.size()));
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

  std::string_view bare() {
    const std::string ends{separator_, '\r', '\n'};
    const std::string_view run = text_.substr(0, text_.find_first_of(ends));
    text_.remove_prefix(run.size());
    return run;
  }

  std::string cell() {
    while (take(' ')) continue;
    const std::string_view start = text_;
    if (!text_.starts_with('"')) return std::string(policy::without_outer_space(bare()));
    const auto quotation = policy::read_quotation(text_);
    if (!quotation) throw Error(Reason::invalid, "a quote is never closed", quoting_hint);
    text_.remove_prefix(quotation->size);
    if (trimmed(bare()).empty()) {
      return std::string(policy::without_outer_space(quotation->content));
    }

    // As typed by hand:  "Cardiologist Hospital"; nurse
    const std::string_view whole = start.substr(0, start.size() - text_.size());
    if (whole.find_first_of("\r\n") != whole.npos) {
      throw Error(Reason::invalid, "a quote is never closed", quoting_hint);
    }
    return std::string(trimmed(whole));
  }

  std::string_view text_;
  char separator_;
};

struct Heading {
  Records rest;
  std::vector<std::string> columns;
  std::size_t row;
};

std::size_t filled(const std::vector<std::string>& cells) {
  return cells.size() - static_cast<std::size_t>(std::count(cells.begin(), cells.end(), ""));
}

std::optional<Heading> find_heading(std::string_view text, char separator,
                                    const std::string& name_key) {
  constexpr std::size_t longest_title = 100;  // lines
  Records lines(text, separator);
  std::optional<Heading> alone;  // the name with no other column may be just a title
  for (std::size_t row = 1; row <= longest_title && !lines.at_end(); ++row, lines.skip_line()) {
    Heading heading{lines, {}, row};
    try {
      heading.columns = heading.rest.next();
    } catch (const Error&) {
      continue;  // a title may hold anything
    }
    const auto is_name = [&](const std::string& cell) { return column_key(cell) == name_key; };
    if (std::none_of(heading.columns.begin(), heading.columns.end(), is_name)) continue;
    if (filled(heading.columns) > 1) return heading;
    if (!alone) alone = std::move(heading);
  }
  return alone;
}

// The separator is the one that makes the most columns of the header.
Heading best_heading(std::string_view text, const std::string& name_column) {
  std::optional<Heading> best;
  for (const char separator : {',', ';', '\t', '|'}) {
    auto heading = find_heading(text, separator, column_key(name_column));
    if (heading && (!best || filled(heading->columns) > filled(best->columns))) {
      best = std::move(heading);
    }
  }
  if (best) return std::move(*best);
  const std::string_view start = trimmed(text);
  throw Error(Reason::name_column_needed,
              "it has no column " + in_quotes(name_column) + "; it begins " +
                  in_quotes(start.substr(0, start.find_first_of("\r\n"))),
              "give it a header row");
}

}  // namespace

Table read_csv(std::string_view text, const std::string& name_column) {
  auto [records, columns, row] = best_heading(text, name_column);
  Table table{columns, {}};
  bool rows_are_whole = true;  // some tools leave out the empty cells at the end of a row
  while (!records.at_end()) {
    Table::Row read{"row " + std::to_string(++row), {}};
    std::vector<std::string> cells;
    try {
      cells = records.next();
    } catch (const Error& error) {
      throw error.about(read.place);
    }
    if (cells == columns) continue;  // two exports, one after the other
    if (cells.size() < columns.size() && filled(cells) > 0) {
      if (rows_are_whole && records.at_end() && !text.ends_with('\n') && !text.ends_with('\r')) {
        throw Error(Reason::invalid,
                    "the file ends in the middle of it, so the roster may be cut short",
                    "export it again, or complete the row")
            .about(read.place);
      }
      rows_are_whole = false;
    }
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.size() > columns.size()) {
      throw Error(Reason::invalid,
                  "it has " + counted(cells.size(), "cell") + ", but the header has " +
                      std::to_string(columns.size()),
                  quoting_hint)
          .about(read.place);
    }
    for (std::string& cell : cells) {
      read.cells.push_back(cell.empty() ? Cell{} : Cell{{std::move(cell)}});
    }
    table.add(std::move(read));
  }
  return table;
}

}  // namespace cpabe::authority
