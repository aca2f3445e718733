#include "authority/ledger_replay.hpp"

#include "authority/ledger_faults.hpp"

namespace cpabe::authority {
namespace {

using Mark = SerialMarks::Mark;

void append_ranges(std::vector<policy::Range>& to, const policy::RangeSet& serials) {
  to.insert(to.end(), serials.ranges().begin(), serials.ranges().end());
}

}  // namespace

void Ledger::Replay::run(Events events) {
  const std::size_t first_new = ledger_.by_serial_.size();
  for (const auto& [line, event] : events) {
    const auto* const publish = std::get_if<event::Publish>(&event);
    if (publish != nullptr && publish->revision == 1 && is_signed(line) &&
        ledger_.graph_.is_linked(line)) {
      ledger_.was_always_signed_ = true;
    }
  }
  for (; !events.empty(); events.pop_front()) {
    std::visit([&](auto& event) { take(events.front().first, event); }, events.front().second);
  }
  // A signature covers a line's revision, but not its place in the file.
  std::ranges::stable_sort(linked_settings_, {}, &Settings::revision);
  for (const Settings& settings : linked_settings_) apply_settings(settings);
  index_names(first_new);
  index_serials(first_new);
  ledger_.delivered_.insert(policy::RangeSet::of(std::move(delivered_)));
  ledger_.confirmed_.insert(policy::RangeSet::of(std::move(confirmed_)));
  apply_renewals();
  apply_negative_parts();
  if (marks_changed_) settle_marks();
  settle_lifetime();
}

void Ledger::Replay::take(Line line, event::Issue& issue) {
  const bool reaches_end = issue.holder.credentials.expires == issue.end;
  const std::size_t index = ledger_.keys_.size();
  std::ranges::sort(issue.holder.credentials.lacks);
  const LedgerKey& key = ledger_.keys_.emplace_back(
      LedgerKey{std::move(issue.holder), issue.end, std::move(issue.request), issue.supersedes,
                is_signed(line), reaches_end});
  ledger_.by_serial_.push_back({key.serial(), index});
  ledger_.highest_serial_ = std::max(ledger_.highest_serial_, key.serial());
  note_issue_date(key.issued);
  if (key.supersedes && key.is_signed) {
    std::uint64_t& successor = ledger_.successors_[*key.supersedes];
    successor = std::max(successor, key.serial());
    ledger_.awaits_publication_ = true;
  }
}

void Ledger::Replay::take(Line line, event::Deliver& deliver) {
  if (deliver.serials.empty()) ledger_.awaits_publication_ = true;  // it carries an adoption
  append_ranges(delivered_, deliver.serials);
  if (!is_signed(line)) return;
  append_ranges(confirmed_, deliver.serials);
  if (!ledger_.parts_unwritten_.empty())
    ledger_.parts_unwritten_ = ledger_.parts_unwritten_.without(deliver.serials);
}

void Ledger::Replay::take(Line line, event::Publish& publish) {
  format::PublishedState& state = ledger_.state_;
  state.revision = std::max(state.revision, publish.revision);
  ledger_.last_day_ = publish.date;
  state.expiry = state.expiry || publish.expiry || publish.lifetime.has_value();
  // A declaration can grant: whoever holds a misspelt attribute lacks the right one.
  const bool is_linked = ledger_.graph_.is_linked(line);
  const bool is_from_before_signing = !is_linked && linked_settings_.empty() &&
                                      !ledger_.was_always_signed_ && !ledger_.graph_.has_adopted();
  Settings settings{publish.revision, publish.date, publish.valid_until};
  if (is_signed(line) || believes_every_undo_ || is_from_before_signing) {
    settings.declare = std::move(publish.declare);
    settings.undeclare = std::move(publish.undeclare);
  }
  is_linked ? linked_settings_.push_back(std::move(settings)) : apply_settings(settings);
  if (publish.sets_lifetime) ledger_.lifetimes_.emplace(line, publish.lifetime);
  ledger_.longest_lifetime_ = std::max(ledger_.longest_lifetime_, publish.lifetime.value_or(0));
  if (is_signed(line)) ledger_.awaits_publication_ = false;

  // A revocation that merely outdates a key lets a roster take its holder back, and so it grants.
  if (!is_signed(line) && !believes_old_lines()) publish.cause = {};
  if (publish.found) {
    ledger_.ever_found_.insert(publish.revoke);
  } else {
    const format::RevocationCause& cause = publish.cause;
    if (!cause.by_sync) ledger_.ever_by_hand_.insert(publish.revoke.without(cause.swept));
    if (is_signed(line)) ledger_.ever_by_sync_.insert(cause.by_sync ? publish.revoke : cause.swept);
  }
  marks_changed_ = marks_changed_ || !publish.revoke.empty() || !publish.restore.empty();
  ledger_.revocations_.add({line, is_signed(line), std::move(publish.revoke), publish.date,
                            publish.revision, !publish.cause.by_sync});
  if (!publish.restore.empty()) {
    restores_.push_back({line, std::move(publish.restore), publish.revision});
  }
  marks_changed_ =
      marks_changed_ || !publish.revoke_signers.empty() || !publish.restore_signers.empty();
  ledger_.signers_.revocations.add(
      {line, is_signed(line), std::move(publish.revoke_signers), publish.date, publish.revision});
  if (!publish.restore_signers.empty()) {
    signer_restores_.push_back({line, std::move(publish.restore_signers), publish.revision});
  }
}

void Ledger::Replay::note_issue_date(policy::Day issued) {
  if (issued > ledger_.last_day_ + longest_pause) return;  // the clock had leapt ahead
  ledger_.last_day_ = std::max(ledger_.last_day_, issued);
}

void Ledger::Replay::apply_settings(const Settings& settings) {
  format::PublishedState& state = ledger_.state_;
  state.date = settings.date;
  state.valid_until = settings.valid_until;
  state.declared.insert(settings.declare.begin(), settings.declare.end());
  for (const format::Declaration& gone : settings.undeclare) state.declared.erase(gone);
}

void Ledger::Replay::take(Line line, event::Certify& certify) {
  ledger_.highest_serial_ = std::max(ledger_.highest_serial_, certify.holder.credentials.serial);
  note_issue_date(certify.holder.issued);
  ledger_.signers_.add(std::move(certify.holder), is_signed(line));
}

void Ledger::Replay::take(Line /*line*/, event::Renew& renew) {
  renewals_.push_back(std::move(renew));
  ledger_.awaits_publication_ = true;
}

void Ledger::Replay::take(Line line, event::Finish& finish) {
  if (is_signed(line)) append_ranges(finished_, finish.serials);
}

void Ledger::Replay::take(Line line, event::Stop& stop) {
  ledger_.awaits_publication_ = marks_changed_ = true;
  if (!stop.undo) {
    ledger_.stops_.add({line, is_signed(line), std::move(stop.serials), stop.date});
  } else if (is_signed(line) || believes_every_undo_) {
    resumptions_.push_back({line, std::move(stop.serials), 0});
  }
}

void Ledger::Replay::take(Line /*line*/, event::AssumeRenewedUntil& hold) {
  ledger_.held_until_ = std::max(ledger_.held_until_, hold.until);
  ledger_.awaits_publication_ = true;
}

void Ledger::Replay::take(Line line, event::GrantNegation& lack) {
  policy::RangeSet serials;
  lack.serials.for_each([&](std::uint64_t serial) { serials.insert(serial); });
  (is_signed(line) ? ledger_.parts_unwritten_ : ledger_.parts_unsigned_).insert(serials);
  lacks_.push_back(std::move(lack));
  ledger_.awaits_publication_ = true;
}

bool Ledger::Replay::believes_old_lines() {
  if (!believes_old_lines_)
    believes_old_lines_ = believes_every_undo_ || has_only_old_unsigned_lines(ledger_);
  return *believes_old_lines_;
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
  for (const event::GrantNegation& lack : lacks_) {
    lack.serials.for_each([&](std::uint64_t serial) {
      for (auto entry = ledger_.first_entry_from(serial);
           entry != ledger_.by_serial_.end() && entry->serial == serial; ++entry) {
        std::vector<policy::Attribute>& parts = ledger_.keys_[entry->key].credentials.lacks;
        const auto place = std::ranges::lower_bound(parts, lack.attribute);
        if (place == parts.end() || *place != lack.attribute) parts.insert(place, lack.attribute);
      }
    });
  }
}

void Ledger::Replay::restore(Undo undo, SerialMarks& marks, const policy::RangeSet* published) {
  if (!is_signed(undo.line) && !believes_every_undo_) {
    const bool is_later = published != nullptr && published_->state.revision >= undo.revision;
    const policy::RangeSet shown = is_later ? undo.serials.without(*published) : policy::RangeSet();
    if (&marks == &ledger_.revocations_) ledger_.doubted_.insert(undo.serials.without(shown));
    undo.serials = shown;
  }
  const bool linked = ledger_.graph_.is_linked(undo.line);
  const policy::RangeSet ancestors = ledger_.graph_.ancestors_of(undo.line);
  marks.cancel(undo.serials, [&](const Mark& mark) {
    // Without signed links, the revisions are all that shows an old undo after a newer revocation.
    if (!linked) return mark.line < undo.line && mark.revision < undo.revision;
    return ancestors.contains(mark.line) && (is_signed(undo.line) || mark.revision < undo.revision);
  });
}

void Ledger::Replay::settle_marks() {
  const format::PublishedState* const state = published_ != nullptr ? &published_->state : nullptr;
  for (Undo& undo : restores_) {
    restore(std::move(undo), ledger_.revocations_, state != nullptr ? &state->revoked : nullptr);
  }
  for (Undo& undo : signer_restores_) {
    restore(std::move(undo), ledger_.signers_.revocations,
            state != nullptr ? &state->revoked_signers : nullptr);
  }
  ledger_.state_.revoked_signers = ledger_.signers_.revocations.serials();
  for (const Undo& undo : resumptions_) {
    const policy::RangeSet ancestors = ledger_.graph_.ancestors_of(undo.line);
    ledger_.stops_.cancel(undo.serials,
                          [&](const Mark& mark) { return ancestors.contains(mark.line); });
  }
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
  for (auto setting = settings.rbegin(); setting != settings.rend() && settings.size() > 1;
       ++setting) {
    const Line line = setting->first;
    if (replaced.contains(line) || !(is_signed(line) || believes_every_undo_)) continue;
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
