#include "authority/ledger_replay.hpp"

#include <unordered_map>

namespace cpabe::authority {
namespace {

using Mark = SerialMarks::Mark;

void append_ranges(std::vector<policy::Range>& to, const policy::RangeSet& serials) {
  to.insert(to.end(), serials.ranges().begin(), serials.ranges().end());
}

}  // namespace

void Ledger::Replay::run(Events events) {
  const std::size_t first_new = ledger_.by_serial_.size(), known_names = ledger_.by_name_.size();
  for (; !events.empty(); events.pop_front()) {
    const Line line = events.front().first;
    if (events.front().second == nullptr) {
      take_key(line);
      continue;
    }
    event::Any& any = *events.front().second;
    if (trust_.believes_all || is_signed(line)) {
      std::visit([&](const auto& event) { grant(line, event); }, any);
    } else if (auto* const publish = std::get_if<event::Publish>(&any)) {
      doubt(line, *publish);
    }
    std::visit([&](auto& event) { restrict_by(line, event); }, any);
  }
  index_names(known_names);
  index_serials(first_new);
  ledger_.delivered_.insert(policy::RangeSet::of(std::move(delivered_)));
  ledger_.confirmed_.insert(policy::RangeSet::of(std::move(confirmed_)));
  apply_settings();
  apply_renewals();
  apply_finishes();
  apply_negative_parts();
  if (revocations_changed_) settle_revocations();
  if (stops_changed_) settle_stops();
  settle_lifetime();
}

void Ledger::Replay::take_key(Line line) {
  const auto index = static_cast<std::uint32_t>(ledger_.by_serial_.size());
  LedgerKey& key = ledger_.keys_[index];
  key.is_signed = is_signed(line);
  ledger_.by_serial_.push_back({key.serial, index, key.supersedes.has_value()});
  if (key.name) ledger_.by_name_.emplace_back(key.name_hash, index);
  if (!key.person.empty()) ledger_.keys_with_ids_.push_back(&key);
  if (!key.lacks.empty()) ledger_.has_negative_parts_ = true;
  ledger_.highest_serial_ = std::max(ledger_.highest_serial_, key.serial);
  note_issue_date(key.issued);
  if (!key.supersedes || (!key.is_signed && !trust_.believes_all)) return;
  std::uint64_t& successor = ledger_.successors_[*key.supersedes];
  successor = std::max(successor, key.serial);
  ledger_.awaits_publication_ = true;
}

void Ledger::Replay::grant(Line /*line*/, const event::Deliver& deliver) {
  append_ranges(confirmed_, deliver.serials);
  if (ledger_.parts_unwritten_.empty()) return;
  ledger_.parts_unwritten_ = ledger_.parts_unwritten_.without(deliver.serials);
}

// A declaration grants too: whoever holds a misspelt attribute lacks the right one.
void Ledger::Replay::grant(Line line, const event::Publish& publish) {
  ledger_.awaits_publication_ = false;
  ledger_.revisions_.emplace_back(line, publish.revision);
  // A signature covers a line's revision, but not its place in the file. Adopted lines from before
  // ledgers were signed come first, in their order.
  const bool is_linked = ledger_.graph_.is_linked(line);
  settings_.push_back({is_linked ? publish.revision : 0, publish.date, publish.valid_until,
                       publish.declare, publish.undeclare});
  if (publish.sets_lifetime) lifetime_changes_.push_back(line);
  for (const auto& [undos, serials] : {std::pair(&restores_, &publish.restore),
                                       std::pair(&signer_restores_, &publish.restore_signers)}) {
    if (serials->empty()) continue;
    undos->push_back({line, *serials, publish.revision, is_linked});
    ledger_.restored_.insert(*serials, publish.revision);
  }
}

void Ledger::Replay::grant(Line /*line*/, const event::Finish& finish) {
  append_ranges(finished_, finish.serials);
}

void Ledger::Replay::grant(Line line, const event::Stop& stop) {
  if (stop.undo) resumptions_.push_back({line, stop.serials, 0, ledger_.graph_.is_linked(line)});
}

void Ledger::Replay::doubt(Line line, event::Publish& publish) {
  ledger_.has_unsigned_publication_ = true;
  // A key that is merely outdated may be replaced by a roster, so these count as revoked by hand.
  publish.cause = {};
  publish.found = false;
  // Its undo holds only as far as a public key of that revision or a later one confirms it.
  if (trust_.published == nullptr || trust_.published->state.revision < publish.revision) return;
  const format::PublishedState& state = trust_.published->state;
  if (!publish.restore.empty()) {
    restores_.push_back({line, publish.restore.without(state.revoked), publish.revision, false});
  }
  if (!publish.restore_signers.empty()) {
    signer_restores_.push_back(
        {line, publish.restore_signers.without(state.revoked_signers), publish.revision, false});
  }
}

void Ledger::Replay::restrict_by(Line line, event::Certify& certify) {
  ledger_.highest_serial_ = std::max(ledger_.highest_serial_, certify.holder.credentials.serial);
  note_issue_date(certify.holder.issued);
  ledger_.signers_.add(std::move(certify.holder), is_signed(line));
}

void Ledger::Replay::restrict_by(Line /*line*/, event::Deliver& deliver) {
  if (deliver.serials.empty()) ledger_.awaits_publication_ = true;  // it carries an adoption
  append_ranges(delivered_, deliver.serials);
}

void Ledger::Replay::restrict_by(Line line, event::Publish& publish) {
  format::PublishedState& state = ledger_.state_;
  state.revision = std::max(state.revision, publish.revision);
  state.expiry = state.expiry || publish.expiry || publish.lifetime.has_value();
  ledger_.last_day_ = publish.date;
  if (publish.sets_lifetime) ledger_.lifetimes_.emplace(line, publish.lifetime);
  ledger_.longest_lifetime_ = std::max(ledger_.longest_lifetime_, publish.lifetime.value_or(0));

  const format::RevocationCause& cause = publish.cause;
  if (publish.found) {
    ledger_.ever_found_.insert(publish.revoke);
  } else {
    if (!cause.by_sync) ledger_.ever_by_hand_.insert(publish.revoke.without(cause.swept));
    ledger_.ever_by_sync_.insert(cause.by_sync ? publish.revoke : cause.swept);
  }
  revocations_changed_ = revocations_changed_ || !publish.revoke.empty() ||
                         !publish.restore.empty() || !publish.revoke_signers.empty() ||
                         !publish.restore_signers.empty();
  ledger_.revocations_.add({line, is_signed(line), std::move(publish.revoke), publish.date,
                            publish.revision, !cause.by_sync, cause.swept});
  ledger_.signers_.revocations.add(
      {line, is_signed(line), std::move(publish.revoke_signers), publish.date, publish.revision});
}

void Ledger::Replay::restrict_by(Line /*line*/, event::Renew& renew) {
  renewals_.push_back(std::move(renew));
  ledger_.awaits_publication_ = true;
}

void Ledger::Replay::restrict_by(Line line, event::Stop& stop) {
  ledger_.awaits_publication_ = stops_changed_ = true;
  if (!stop.undo) ledger_.stops_.add({line, is_signed(line), std::move(stop.serials), stop.date});
}

void Ledger::Replay::restrict_by(Line /*line*/, event::AssumeRenewedUntil& assumption) {
  ledger_.assumed_renewed_until_ = std::max(ledger_.assumed_renewed_until_, assumption.until);
  ledger_.awaits_publication_ = true;
}

void Ledger::Replay::restrict_by(Line line, event::GrantNegation& negation) {
  policy::RangeSet serials;
  negation.serials.for_each([&](std::uint64_t serial) { serials.insert(serial); });
  (is_signed(line) ? ledger_.parts_unwritten_ : ledger_.parts_unsigned_).insert(serials);
  negations_.push_back(std::move(negation));
  ledger_.awaits_publication_ = true;
}

void Ledger::Replay::note_issue_date(policy::Day issued) {
  if (issued > ledger_.last_day_ + longest_pause) return;  // the clock had leapt ahead
  ledger_.last_day_ = std::max(ledger_.last_day_, issued);
}

void Ledger::Replay::apply_settings() {
  std::ranges::stable_sort(settings_, {}, &Settings::rank);
  format::PublishedState& state = ledger_.state_;
  for (const Settings& settings : settings_) {
    state.date = settings.date;
    state.valid_until = settings.valid_until;
    state.declared.insert(settings.declare.begin(), settings.declare.end());
    for (const format::Declaration& gone : settings.undeclare) state.declared.erase(gone);
  }
}

void Ledger::Replay::index_names(std::size_t known) {
  auto& entries = ledger_.by_name_;
  const auto added = entries.begin() + static_cast<std::ptrdiff_t>(known);
  std::sort(added, entries.end());
  std::inplace_merge(entries.begin(), added, entries.end());
}

void Ledger::Replay::index_serials(std::size_t first_new) {
  auto& entries = ledger_.by_serial_;
  const auto by_serial = [](const SerialEntry& a, const SerialEntry& b) {
    return a.serial < b.serial;
  };
  const auto added = entries.begin() + static_cast<std::ptrdiff_t>(first_new);
  if (!std::is_sorted(added, entries.end(), by_serial))
    std::stable_sort(added, entries.end(), by_serial);
  for (auto entry = added; entry != entries.end(); ++entry) {
    const bool repeated = ledger_.issued_.contains(entry->serial);
    (repeated ? ledger_.duplicates_ : ledger_.issued_).insert(entry->serial);
  }
  if (added != entries.begin() && added != entries.end() && by_serial(*added, *(added - 1))) {
    std::inplace_merge(entries.begin(), added, entries.end(), by_serial);
  }
}

// Each month renews nearly the same serials. So the latest last day comes first, and 64 serials
// that have theirs are passed over at once.
void Ledger::Replay::apply_renewals() {
  if (renewals_.empty()) return;
  struct Run {
    std::uint64_t settled = 0;
    std::array<policy::Day, 64> renewed_until{};
  };
  std::unordered_map<std::uint64_t, Run> runs;
  for (const SerialEntry& entry : ledger_.by_serial_) runs.try_emplace(entry.serial / 64);
  std::ranges::sort(renewals_, std::greater(), &event::Renew::expires);
  for (const event::Renew& renewal : renewals_) {
    renewal.serials.for_each_run([&](std::uint64_t start, std::uint64_t bits) {
      // Its entry may be among lines that are lost.
      const std::uint64_t last = start + static_cast<unsigned>(63 - std::countr_zero(bits));
      ledger_.highest_serial_ = std::max(ledger_.highest_serial_, last);
      const auto found = runs.find(start / 64);
      if (found == runs.end()) return;
      Run& run = found->second;
      SerialBitmap::for_each_in(0, bits & ~run.settled, [&](std::uint64_t offset) {
        run.renewed_until[static_cast<std::size_t>(offset)] = renewal.expires;
      });
      run.settled |= bits;
    });
  }
  for (LedgerKey& key : ledger_.keys_) {
    const policy::Day until = runs.at(key.serial / 64).renewed_until[key.serial % 64];
    key.expires = std::max(key.expires, std::min(until, key.end));
  }
}

void Ledger::Replay::apply_finishes() {
  const policy::RangeSet finished = policy::RangeSet::of(std::move(finished_));
  for (const policy::Range& range : finished.ranges()) {
    for (const SerialEntry& entry : ledger_.entries_in(range)) {
      ledger_.keys_[entry.key].reaches_end = true;
    }
  }
}

void Ledger::Replay::apply_negative_parts() {
  for (const event::GrantNegation& negation : negations_) {
    negation.serials.for_each([&](std::uint64_t serial) {
      for (const SerialEntry& entry : ledger_.entries_in({serial, serial})) {
        ledger_.has_negative_parts_ = true;
        std::vector<policy::Attribute>& parts = ledger_.keys_[entry.key].lacks;
        const auto place = std::ranges::lower_bound(parts, negation.attribute);
        if (place == parts.end() || *place != negation.attribute)
          parts.insert(place, negation.attribute);
      }
    });
  }
}

// An undo cancels only what its writer had seen. Without signed links, the revisions are all that
// tells an old undo from one that came after a newer revocation.
void Ledger::Replay::cancel(const std::vector<Undo>& undos, SerialMarks& marks) const {
  for (const Undo& undo : undos) {
    const bool is_linked = ledger_.graph_.is_linked(undo.line);
    const policy::RangeSet ancestors = ledger_.graph_.ancestors_of(undo.line);
    marks.cancel(undo.serials, [&](const Mark& mark) {
      return (is_linked ? ancestors.contains(mark.line) : mark.line < undo.line) &&
             (undo.trusts_links || mark.revision < undo.revision);
    });
  }
}

void Ledger::Replay::settle_stops() {
  cancel(resumptions_, ledger_.stops_);
  ledger_.stopped_by_signed_ = ledger_.stops_.serials(&Mark::is_signed);
  const bool are_all_signed = std::ranges::all_of(ledger_.stops_.all(), &Mark::is_signed);
  ledger_.stopped_ = are_all_signed ? ledger_.stopped_by_signed_ : ledger_.stops_.serials();
}

void Ledger::Replay::settle_revocations() {
  cancel(restores_, ledger_.revocations_);
  cancel(signer_restores_, ledger_.signers_.revocations);
  ledger_.state_.revoked_signers = ledger_.signers_.revocations.serials();
  const SerialMarks& revocations = ledger_.revocations_;
  ledger_.state_.revoked = revocations.serials();
  ledger_.revoked_by_hand_ = revocations.serials(&Mark::by_hand);
  ledger_.revoked_by_signed_hand_ =
      revocations.serials([](const Mark& mark) { return mark.by_hand && mark.is_signed; });

  // A revocation of unknown cause counts as by hand, until the line that made it turns up.
  ledger_.distrusted_ = ledger_.ever_found_.without(ledger_.ever_by_sync_);
  ledger_.distrusted_.insert(ledger_.ever_by_hand_);
  ledger_.barred_ = ledger_.requests_of(ledger_.distrusted_);
}

// Of settings that were made without knowledge of one another, the shortest holds.
void Ledger::Replay::settle_lifetime() {
  auto& settings = ledger_.lifetimes_;
  policy::RangeSet replaced;
  for (const Line line : lifetime_changes_) {
    replaced.insert(
        ledger_.graph_.ancestors_of(line).without(policy::RangeSet::of({{line, line}})));
  }
  std::erase_if(settings, [&](const auto& setting) { return replaced.contains(setting.first); });
  std::optional<policy::Day>& shortest = ledger_.state_.lifetime;
  shortest.reset();
  for (const auto& [line, lifetime] : settings) {
    if (format::is_shorter(lifetime, shortest)) shortest = lifetime;
  }
}

}  // namespace cpabe::authority
