#include "authority/serial_marks.hpp"

namespace cpabe::authority {

void SerialMarks::add(Mark mark) {
  if (!mark.serials.empty()) marks_.push_back(std::move(mark));
}

void SerialMarks::cancel(const policy::RangeSet& serials, const Test& applies) {
  for (Mark& mark : marks_) {
    if (!applies(mark)) continue;
    const policy::RangeSet cancelled = serials.common_with(mark.serials);
    if (cancelled.empty()) continue;
    mark.undone.insert(cancelled);
    mark.serials = mark.serials.without(cancelled);
  }
}

policy::RangeSet SerialMarks::serials(const Test& counts) const {
  std::vector<policy::Range> ranges;
  for (const Mark& mark : marks_) {
    if (!counts(mark)) continue;
    ranges.insert(ranges.end(), mark.serials.ranges().begin(), mark.serials.ranges().end());
  }
  return policy::RangeSet::of(std::move(ranges));
}

policy::RangeSet SerialMarks::serials() const {
  return serials([](const Mark&) { return true; });
}

std::vector<LedgerGraph::Line> SerialMarks::unsigned_lines_marking(
    const policy::RangeSet& serials) const {
  std::vector<LedgerGraph::Line> lines;
  for (const Mark& mark : marks_) {
    if (!mark.is_signed && !serials.common_with(mark.serials).empty()) lines.push_back(mark.line);
  }
  return lines;
}

std::map<std::uint64_t, policy::Day> SerialMarks::dates_of(const policy::RangeSet& serials) const {
  std::map<std::uint64_t, policy::Day> dates;
  for (const Mark& mark : marks_) {
    const policy::RangeSet marked = mark.serials.common_with(serials);
    for (const policy::Range& range : marked.ranges()) {
      for (std::uint64_t offset = 0; offset <= range.high - range.low; ++offset) {
        policy::Day& date = dates.emplace(range.low + offset, mark.date).first->second;
        date = std::min(date, mark.date);
      }
    }
  }
  return dates;
}

}  // namespace cpabe::authority
