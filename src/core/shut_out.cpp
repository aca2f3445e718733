#include "core/shut_out.hpp"

#include "format/stored_values.hpp"

namespace cpabe::ops {
namespace {

policy::RangeSet not_before(const policy::SerialsByRevision& serials, std::uint64_t first) {
  return serials.later_than(std::max<std::uint64_t>(first, 1) - 1);
}

}  // namespace

void ShutOut::add(const format::PublishedState& state) {
  // An authority that has gone back to a backup counts its revisions again, so an undo must be no
  // earlier by its date either.
  const std::uint64_t listed_at =
      state.date > last_published_ ? std::max(state.revision, revision_) : state.revision;
  readers_.insert(state.revoked, listed_at);
  signers_.insert(state.revoked_signers, listed_at);
  for (const policy::RangeSet* const revoked : {&state.revoked, &state.revoked_signers})
    restored_.erase(revoked->without(not_before(restored_by_, state.date)));
  const bool is_superseded = state.date < last_published_;
  for (const auto& [revision, serials] : state.restored.groups()) {
    const policy::RangeSet news =
        (is_superseded ? serials.without(readers()).without(signers()) : serials)
            .without(not_before(restored_, revision));
    restored_.insert(news, revision);
    restored_by_.insert(news, state.date);
  }
  last_published_ = std::max(last_published_, state.date);
  if (state.expiry) date_ = std::max(date_.value_or(state.date), state.date);
  if (state.revision < revision_) return;
  unlisted_ = state.revision == revision_ ? unlisted_.common_with(state.unlisted) : state.unlisted;
  revision_ = state.revision;
}

policy::RangeSet ShutOut::still_revoked(const policy::SerialsByRevision& revoked) const {
  policy::RangeSet all;
  for (const auto& [revision, serials] : revoked.groups()) {
    all.insert(serials.without(restored_.later_than(revision)));
  }
  return all;
}

bool ShutOut::tighten(format::PublishedState& state) const {
  const policy::RangeSet more = readers().without(state.revoked),
                         more_signers = signers().without(state.revoked_signers);
  const bool lacks_expiry = date_ && !state.expiry;
  // A key with no retired serials at all may be an age recipient's copy, which has none to list.
  const bool is_copy =
      state.revision == revision_ && !state.lifetime && more.without(unlisted_).empty();
  state.revoked.insert(more);
  state.revoked_signers.insert(more_signers);
  state.restored.erase(more);
  state.expiry = state.expiry || date_;
  state.date = std::max(state.date, date_.value_or(state.date));
  // A serial that an older key has retired may have been renewed and revoked again since.
  if (state.revision <= revision_) {
    const bool is_older = state.revision < revision_;
    if (is_older) state.retired = state.retired.only(unlisted_);
    state.unlisted = is_older || is_copy ? unlisted_ : state.unlisted.common_with(unlisted_);
  }
  // A file must not claim a revision from before a revocation that it lists, which may have been
  // undone and made again since this key. One that gains revocations loses those that are undone.
  if (!readers().empty() && state.revision < revision_) {
    const policy::RangeSet undone = restored_.later_than(state.revision).without(readers());
    if (!more.empty()) {
      for (const auto& [revision, serials] : restored_.groups())
        state.restored.insert(serials.common_with(undone).common_with(state.revoked), revision);
      state.revoked = state.revoked.without(undone);
    }
    state.revision = revision_;
  }
  return (!more.empty() && !is_copy) || !more_signers.empty() || lacks_expiry;
}

Json ShutOut::to_json() const {
  return {{"revision", std::to_string(revision_)},
          {"date", format::date_to_json(date_)},
          {"readers", format::to_json(readers_)},
          {"signers", format::to_json(signers_)},
          {"restored", format::to_json(restored_)},
          {"restored_by", format::to_json(restored_by_)},
          {"unlisted", format::to_json(unlisted_)},
          {"last_published", format::date_to_json(last_published_)}};
}

ShutOut ShutOut::read(Fields& fields) {
  ShutOut all;
  all.revision_ = fields.number("revision");
  all.date_ = format::read_optional_date(fields, "date");
  all.last_published_ = format::read_date(fields, "last_published");
  all.readers_ = format::read_serials_by_revision(fields.get("readers"));
  all.signers_ = format::read_serials_by_revision(fields.get("signers"));
  all.restored_ = format::read_serials_by_revision(fields.get("restored"));
  all.restored_by_ = format::read_serials_by_revision(fields.get("restored_by"));
  all.unlisted_ = format::read_serials(fields.get("unlisted"));
  return all;
}

}  // namespace cpabe::ops
