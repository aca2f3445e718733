#include "authority/ledger_faults.hpp"

#include "base/text.hpp"

namespace cpabe::authority {
namespace {

struct Fault {
  std::size_t number;  // of a line
  std::string words;
};

std::vector<Fault> faults_in(const Ledger& ledger) {
  const LedgerGraph& graph = ledger.graph();
  policy::RangeSet lines;
  for (const LedgerGraph::Line line : graph.unsigned_lines()) lines.insert(line);
  std::vector<Fault> faults;
  for (const auto& [first, last] : lines.ranges()) {
    const std::size_t last_number = graph.number_of(static_cast<LedgerGraph::Line>(last));
    faults.push_back(
        {graph.number_of(static_cast<LedgerGraph::Line>(first)),
         (first == last
              ? "is not signed"
              : "is not signed, nor are those up to line " + std::to_string(last_number)) +
             (graph.is_linked(static_cast<LedgerGraph::Line>(first))
                  ? ": a line was added, changed or reformatted, or a run died while writing"
                  : ": a line was added, or is from before ledgers were signed")});
  }
  std::set<LedgerGraph::Line> followers;
  bool lacks_its_end = false;
  for (const auto& [hash, follower] : graph.missing()) {
    if (follower) followers.insert(*follower);
    lacks_its_end = lacks_its_end || !follower;
  }
  for (const LedgerGraph::Line line : followers) {
    faults.push_back({graph.number_of(line), "follows a line that has been removed or changed"});
  }
  if (lacks_its_end) {
    faults.push_back({ledger.file().lines(),
                      "is the last, but a public key names a line that is not here: the ledger was "
                      "cut or changed, is an old backup, or another copy has that line"});
  }
  std::stable_sort(faults.begin(), faults.end(),
                   [](const Fault& a, const Fault& b) { return a.number < b.number; });
  return faults;
}

}  // namespace

void require_verified(const Ledger& ledger) {
  const std::vector<Fault> faults = faults_in(ledger);
  if (faults.empty()) return;
  constexpr std::size_t most_shown = 10;
  std::vector<std::string> others;
  for (std::size_t i = 1; i < std::min(faults.size(), most_shown); ++i) {
    others.push_back("  line " + std::to_string(faults[i].number) + ": " + faults[i].words + "\n");
  }
  if (faults.size() > most_shown) {
    others.push_back("  and " + with_commas(faults.size() - most_shown) + " more\n");
  }
  throw Error(Reason::ledger_altered, faults[0].words)
      .about(ledger.file().place(faults[0].number))
      .with_detail(joined(others, ""));
}

}  // namespace cpabe::authority
