// Serials that the ledger's lines have marked, as revoked or as stopped, until another line cancels
// that. Each mark keeps its line, because a line cancels only what its writer had seen.
#pragma once

#include <functional>

#include "authority/ledger_graph.hpp"

namespace cpabe::authority {

class SerialMarks {
 public:
  struct Mark {
    LedgerGraph::Line line;
    bool is_signed;
    policy::RangeSet serials;
    policy::Day date;
    std::uint64_t revision = 0;
    bool by_hand = true;
    policy::RangeSet swept = {};   // those that were added only to save rows
    policy::RangeSet undone = {};  // no longer among `serials`
  };
  using Test = std::function<bool(const Mark&)>;

  void add(Mark mark);
  void cancel(const policy::RangeSet& serials, const Test& applies);

  const std::vector<Mark>& all() const { return marks_; }
  policy::RangeSet serials(const Test& counts) const;
  policy::RangeSet serials() const;
  // The unsigned lines that a cancellation of these serials must name.
  std::vector<LedgerGraph::Line> unsigned_lines_marking(const policy::RangeSet& serials) const;
  // For each of these serials that is marked, the date of its earliest mark.
  std::map<std::uint64_t, policy::Day> dates_of(const policy::RangeSet& serials) const;

 private:
  std::vector<Mark> marks_;
};

}  // namespace cpabe::authority
