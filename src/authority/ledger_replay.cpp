#include "authority/ledger_replay.hpp"

namespace cpabe::authority {
namespace {

using Mark = SerialMarks::Mark;

void append_ranges(std::vector<policy::Range>& to, const policy::RangeSet& serials) {
  to.insert(to.end(), serials.ranges().begin(), serials.ranges().end());
}

}  // namespace

void Ledger::Replay::run(Events events) {
  const std::size_t first_new = ledger_.by_serial_.size();
  for (; !events.empty(); events.pop_front()) {
    const Line line = events.front().first;
    event::Any& any = events.front().second;
    if (trust_.believes_all || is_signed(line)) {
      std::visit([&](const auto& event) { grant(line, event); }, any);
    } else if (auto* const publish = std::get_if<event::Publish>(&any)) {
      doubt(line, *publish);
    }
    std::visit([&](auto& event) { restrict_by(line, event); }, any);
  }
  index_names(first_new);
  index_serials(first_new);
  ledger_.delivered_.insert(policy::RangeSet::of(std::move(delivered_)));
  ledger_.confirmed_.insert(policy::RangeSet::of(std::move(confirmed_)));
  apply_settings();
  apply_renewals();
  apply_negative_parts();
  if (marks_changed_) settle_marks();
  settle_lifetime();
}

void Ledger::Replay::grant(Line /*line*/, const event::Issue& issue) {
  if (!issue.supersedes) return;
  std::uint64_t& successor = ledger_.successors_[*issue.supersedes];
  successor = std::max(successor, issue.holder.credentials.serial);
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

void Ledger::Replay::restrict_by(Line line, event::Issue& issue) {
  const bool reaches_end = issue.holder.credentials.expires == issue.end;
  const std::size_t index = ledger_.keys_.size();
  std::ranges::sort(issue.holder.credentials.lacks);
  const LedgerKey& key = ledger_.keys_.emplace_back(
      LedgerKey{std::move(issue.holder), issue.end, std::move(issue.request), issue.supersedes,
                is_signed(line), reaches_end});
  ledger_.by_serial_.push_back({key.serial(), index});
  ledger_.highest_serial_ = std::max(ledger_.highest_serial_, key.serial());
  note_issue_date(key.issued);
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
  marks_changed_ = marks_changed_ || !publish.revoke.empty() || !publish.restore.empty() ||
                   !publish.revoke_signers.empty() || !publish.restore_signers.empty();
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
  ledger_.awaits_publication_ = marks_changed_ = true;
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

void Ledger::Replay::index_names(std::size_t first_new) {
  auto& entries = ledger_.by_name_;
  const std::ptrdiff_t known = std::ssize(entries);
  for (std::size_t index = first_new; index < ledger_.keys_.size(); ++index) {
    const std::optional<std::string>& name = ledger_.keys_[index].name;
    if (name) entries.emplace_back(std::hash<std::string>()(format::comparable_name(*name)), index);
  }
  std::sort(entries.begin() + known, entries.end());
  std::inplace_merge(entries.begin(), entries.begin() + known, entries.end());
}

void Ledger::Replay::index_serials(std::size_t first_new) {
  auto& entries = ledger_.by_serial_;
  const auto by_serial = [](const SerialEntry& a, const SerialEntry& b) {
    return a.serial < b.serial;
  };
  const auto added = entries.begin() + static_cast<std::ptrdiff_t>(first_new);
  std::stable_sort(added, entries.end(), by_serial);
  for (auto entry = added; entry != entries.end(); ++entry) {
    const bool repeated = ledger_.issued_.contains(entry->serial);
    (repeated ? ledger_.duplicates_ : ledger_.issued_).insert(entry->serial);
  }
  if (added != entries.begin() && added != entries.end() && by_serial(*added, *(added - 1))) {
    std::inplace_merge(entries.begin(), added, entries.end(), by_serial);
  }
}

void Ledger::Replay::apply_renewals() {
  if (renewals_.empty() && finished_.empty()) return;
  auto& entries = ledger_.by_serial_;
  for (const event::Renew& renewal : renewals_) {
    std::size_t next = 0;
    renewal.serials.for_each([&](std::uint64_t serial) {
      while (next < entries.size() && entries[next].serial < serial) ++next;
      for (; next < entries.size() && entries[next].serial == serial; ++next) {
        entries[next].renewed_until = std::max(entries[next].renewed_until, renewal.expires);
      }
      // Its entry may be among lines that are lost.
      if (next == entries.size()) {
        ledger_.highest_serial_ = std::max(ledger_.highest_serial_, serial);
      }
    });
  }
  const policy::RangeSet finished = policy::RangeSet::of(std::move(finished_));
  for (const SerialEntry& entry : entries) {
    LedgerKey& key = ledger_.keys_[entry.key];
    policy::Day& expires = key.credentials.expires;
    expires = std::max(expires, std::min(entry.renewed_until, key.end));
    key.reaches_end = key.reaches_end || finished.contains(entry.serial);
  }
}

void Ledger::Replay::apply_negative_parts() {
  for (const event::GrantNegation& negation : negations_) {
    negation.serials.for_each([&](std::uint64_t serial) {
      for (auto entry = ledger_.first_entry_from(serial);
           entry != ledger_.by_serial_.end() && entry->serial == serial; ++entry) {
        std::vector<policy::Attribute>& parts = ledger_.keys_[entry->key].credentials.lacks;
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

void Ledger::Replay::settle_marks() {
  cancel(restores_, ledger_.revocations_);
  cancel(signer_restores_, ledger_.signers_.revocations);
  cancel(resumptions_, ledger_.stops_);
  ledger_.state_.revoked_signers = ledger_.signers_.revocations.serials();
  const SerialMarks &revocations = ledger_.revocations_, &stops = ledger_.stops_;
  const auto is_dismissal = [](const Mark& mark) { return mark.by_hand && mark.is_signed; };
  ledger_.state_.revoked = revocations.serials();
  ledger_.revoked_by_hand_ = revocations.serials([](const Mark& mark) { return mark.by_hand; });
  ledger_.stopped_ = stops.serials();
  ledger_.dismissed_ = stops.serials(is_dismissal);
  ledger_.dismissed_.insert(revocations.serials(is_dismissal));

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
