#include "authority/last_dismissal.hpp"

namespace cpabe::authority {
namespace {

using policy::RangeSet;

class DismissalHistory {
 public:
  // `revision_of` gives that of the public key which first showed a mark.
  template <class RevisionOf>
  void add(const SerialMarks& marks, const RangeSet& serials, RevisionOf revision_of) {
    for (const SerialMarks::Mark& mark : marks.all()) {
      const RangeSet standing = serials.common_with(mark.serials).without(mark.swept),
                     undone = serials.common_with(mark.undone).without(mark.swept);
      if (!mark.is_signed) {
        add_undated(standing);
      } else if (!standing.empty() || !undone.empty()) {
        const std::uint64_t revision = revision_of(mark);
        if (!standing.empty()) standing_[revision].insert(standing);
        if (!undone.empty()) last_undone_ = std::max(last_undone_, revision);
      }
    }
  }

  // They count as the last, so that no line that anybody can write makes an old one seem so.
  void add_undated(const RangeSet& serials) { standing_[UINT64_MAX].insert(serials); }

  RangeSet last() const {
    RangeSet earlier, last;
    for (const auto& [revision, serials] : standing_) {
      const RangeSet added = serials.without(earlier);
      if (!added.empty() && revision >= last_undone_) last = added;
      earlier.insert(serials);
    }
    return last;
  }

 private:
  std::map<std::uint64_t, RangeSet> standing_;
  std::uint64_t last_undone_ = 0;
};

}  // namespace

RangeSet last_dismissal_among(const Authority& authority, const Dismissals& serials) {
  const Ledger& ledger = authority.ledger();
  const auto own_revision = [](const SerialMarks::Mark& mark) { return mark.revision; };
  DismissalHistory history;
  history.add(ledger.revocations(), serials.revoked, own_revision);
  history.add(ledger.signers().revocations, serials.signers, own_revision);
  history.add(ledger.stops(), serials.stopped,
              [&](const SerialMarks::Mark& mark) { return ledger.revision_before(mark.line) + 1; });

  // A run may have died before it recorded its revocation.
  const format::PublishedState &published = authority.state(), &recorded = ledger.state();
  history.add_undated(serials.revoked.common_with(published.revoked).without(recorded.revoked));
  history.add_undated(
      serials.signers.common_with(published.revoked_signers).without(recorded.revoked_signers));
  return history.last();
}

}  // namespace cpabe::authority
