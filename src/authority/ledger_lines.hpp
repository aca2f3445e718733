// What a ledger's lines say, each by itself. That depends on nothing but their text, so a
// checkpoint can keep it. Any thread may call these.
#pragma once

#include <memory>

#include "authority/ledger_file.hpp"
#include "authority/ledger_graph.hpp"
#include "authority/ledger_key.hpp"

namespace cpabe::authority {

struct ParsedLine {
  // An issue event is held as its key, and any other by a pointer, since most lines are keys.
  using Event = std::unique_ptr<event::Any>;
  struct Heading {
    Json fields;
  };
  std::variant<std::monostate, LedgerKey, Event, Heading, Error> says;
  LedgerGraph::Entry entry{};

  static ParsedLine read(const LedgerFile::Line& line);
};

// It leaves out the kinds of line that are few, or short.
std::string pack_lines(std::span<const LedgerFile::Line> lines, std::span<const ParsedLine> parsed);
// Reads from their text the lines that `packed` leaves out, which is all if it is empty.
void parse_lines(std::span<const LedgerFile::Line> lines, std::string_view packed,
                 std::vector<ParsedLine>& parsed);

}  // namespace cpabe::authority
