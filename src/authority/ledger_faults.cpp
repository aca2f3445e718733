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
             ": a line was added, changed or reformatted, or a run died while writing"});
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

std::optional<Error> complaint_of_missing_lines(const Ledger& ledger) {
  if (ledger.graph().missing().empty()) return std::nullopt;
  return Error(Reason::ledger_lines_missing,
               "lacks lines that the authority has signed: it was cut or edited, is an old backup, "
               "or another copy has them; until they are back, nothing is renewed or retired")
      .about(printable(ledger.file().path()));
}

void require_dismissed_known(const Ledger& ledger, const policy::RangeSet& revoked) {
  const auto& missing = ledger.graph().missing();
  if (std::ranges::none_of(missing, [](const auto& one) { return one.second.has_value(); })) return;
  policy::RangeSet dismissed = ledger.stopped();
  dismissed.insert(revoked);
  const policy::RangeSet unknown = dismissed.without(ledger.issued_serials());
  if (unknown.empty()) return;
  throw Error(Reason::ledger_lines_missing,
              "has lost lines from its middle, and no longer says whose key serial " +
                  to_string(unknown) + " was; a new key might go to that person or request")
      .about(printable(ledger.file().path()));
}

bool has_only_old_unsigned_lines(const Ledger& ledger) {
  const LedgerGraph& graph = ledger.graph();
  const std::vector<LedgerGraph::Line> lines = graph.unsigned_lines();
  const auto is_linked = [&](LedgerGraph::Line line) { return graph.is_linked(line); };
  return !lines.empty() && lines.back() + 1 == lines.size() && !ledger.was_always_signed() &&
         !graph.has_adopted() && std::none_of(lines.begin(), lines.end(), is_linked);
}

void require_verified(const Ledger& ledger) {
  const std::vector<Fault> faults = faults_in(ledger);
  if (faults.empty()) return;
  if (ledger.graph().missing().empty() && has_only_old_unsigned_lines(ledger)) {
    throw Error(Reason::ledger_unsigned,
                "cannot be verified: it begins with " +
                    counted(ledger.graph().unsigned_lines().size(), "event") +
                    " from before ledgers were signed")
        .about(printable(ledger.file().path()));
  }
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
