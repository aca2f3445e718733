// All that some public keys of one authority have shut out.
#pragma once

#include "base/json.hpp"
#include "format/keys/public_key.hpp"

namespace cpabe::ops {

// Revocations accumulate, since a restored backup can reach any revision. One goes only when a
// later public key names it as restored.
class ShutOut {
 public:
  ShutOut() = default;
  explicit ShutOut(const format::PublishedState& state) { add(state); }

  void add(const format::PublishedState& state);
  // So that a key which a wrong clock has dated does not outrank every undo until that day.
  void doubt_days_after(policy::Day day) { last_published_ = std::min(last_published_, day); }
  // Makes the state as strict. Returns whether it now shuts out a key that it let in.
  bool tighten(format::PublishedState& state) const;

  std::uint64_t revision() const { return revision_; }  // the highest
  policy::RangeSet readers() const { return still_revoked(readers_); }
  policy::RangeSet signers() const { return still_revoked(signers_); }
  // The latest, if there is expiry.
  std::optional<policy::Day> date() const { return date_; }

  Json to_json() const;
  static ShutOut read(Fields& fields);

  friend bool operator==(const ShutOut&, const ShutOut&) = default;

 private:
  policy::RangeSet still_revoked(const policy::SerialsByRevision& revoked) const;

  std::uint64_t revision_ = 0;
  policy::Day last_published_ = 0;
  std::optional<policy::Day> date_;
  policy::SerialsByRevision readers_, signers_, restored_;
  // By day, not by revision: the date of the first key seen to name each restoration.
  policy::SerialsByRevision restored_by_;
  policy::RangeSet unlisted_;  // by the highest revision, which leaves them to its date
};

}  // namespace cpabe::ops
