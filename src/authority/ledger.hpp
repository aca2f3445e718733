// ledger.jsonl: what an authority has done, an event to a line. It holds no secret.
//
// A line that the authority has not signed restricts, but never grants: its serial is taken, and
// its revocation, stop or last day counts, but nothing is renewed or let back in on its word.
//
// The caller holds the directory's lock. Every `record` is signed, and is durable when it returns.
#pragma once

#include <span>

#include "authority/checkpoint.hpp"
#include "authority/ledger_lines.hpp"
#include "authority/serial_marks.hpp"
#include "authority/signers.hpp"
#include "format/keys/key_name.hpp"

namespace cpabe::authority {

// A clock that is more days than this past the last event is not believed.
inline constexpr policy::Day longest_pause = 366;

// What a ledger is checked against.
struct Evidence {
  const format::Parameters& parameters;
  const format::PublicKey* published = nullptr;  // verified, and of the same authority
  // For an audit: later events are left out, and every line is believed. Nothing may be recorded.
  std::optional<policy::Day> as_of = {};
};

class Ledger {
 public:
  // A checkpoint only saves time. It is told of the blocks that it has and lacks.
  static Ledger read(io::Source& file, const std::string& path, const Evidence& evidence,
                     Checkpoint* checkpoint = nullptr);
  // Of any authority, and only to describe it: no line counts as signed, yet all are believed.
  static Ledger read_unverified(const std::string& path);
  static Ledger read_unverified(io::Source& file, const std::string& path);
  // By its first lines alone.
  static std::string fingerprint_in(const std::string& path);
  // Writes a new authority's, over whatever is there. `master` is unlocked.
  static void create(const std::string& path, const format::SecretKey& master,
                     const format::PublishedState& first);
  // It replaces the file only when something is first recorded.
  static Ledger start(const std::string& path, const Evidence& evidence);

  // It points into its own keys, so it cannot be copied.
  Ledger(Ledger&&) = default;
  Ledger& operator=(Ledger&&) = default;

  const std::string& fingerprint() const { return fingerprint_; }
  const Digest& authority() const { return authority_; }
  std::size_t version() const { return version_; }
  const LedgerFile& file() const { return file_; }
  const LedgerGraph& graph() const { return graph_; }
  // Such a line may hold a last day or declarations, which `state` then lacks.
  bool has_unsigned_publication() const { return has_unsigned_publication_; }
  // Reads their text from the file again. Throws if it is no longer what it was.
  void visit_unsigned_lines(const std::function<void(std::size_t, std::string_view)>& visit) const;

  const std::deque<LedgerKey>& keys() const { return keys_; }
  std::vector<const LedgerKey*> keys_of(std::string_view name) const;  // by serial
  const LedgerKey* key_with(std::uint64_t serial) const;               // the first, or null
  const std::vector<const LedgerKey*>& keys_with_ids() const { return keys_with_ids_; }
  bool all_keys_in(policy::Range serials, const std::function<bool(const LedgerKey&)>& test) const;
  bool has_negative_parts() const { return has_negative_parts_; }  // in any key
  std::uint64_t highest_serial() const { return highest_serial_; }
  const policy::RangeSet& issued_serials() const { return issued_; }
  const policy::RangeSet& duplicate_serials() const { return duplicates_; }

  // The signing keys. Of the functions above, only highest_serial counts them.
  const Signers& signers() const { return signers_; }
  // The serials that signed lines gave to signing keys, without any that another key may have: one
  // that was issued again, or was revoked by hand in a copy of the authority.
  policy::RangeSet signing_serials() const {
    return signers_.vouched_serials().without(issued_).without(distrusted_);
  }

  // A key is entered before it is written, so a run that was killed leaves some without this.
  bool is_delivered(std::uint64_t serial) const { return delivered_.contains(serial); }
  // The same, on the word of a signed line.
  bool is_confirmed(std::uint64_t serial) const { return confirmed_.contains(serial); }

  // Whether negative parts are recorded for it that may never have been written, or signed.
  bool has_doubtful_parts(std::uint64_t serial) const {
    return parts_unwritten_.contains(serial) || parts_unsigned_.contains(serial);
  }

  // The last public key, as replaying the events gives it, but with nothing retired.
  const format::PublishedState& state() const { return state_; }
  // The date of the last publication, or of a later key unless the clock had leapt ahead.
  policy::Day last_day() const { return last_day_; }
  const SerialMarks& revocations() const { return revocations_; }
  bool was_revoked_by_sync(std::uint64_t serial) const {
    return state_.revoked.contains(serial) && !revoked_by_hand_.contains(serial);
  }
  // Readers and signers, by the last revision in which a signed line restored each.
  const policy::SerialsByRevision& restored() const { return restored_; }

  // Serials that somebody has ever chosen to revoke, as for a lost laptop, and their requests.
  const policy::RangeSet& distrusted() const { return distrusted_; }
  bool is_barred(std::string_view request_text) const { return barred_.contains(request_text); }
  using Requests = std::set<std::string, std::less<>>;
  Requests requests_of(const policy::RangeSet& serials) const;  // of unsigned entries too

  const SerialMarks& stops() const { return stops_; }
  // That of the last publication that the line's writer had seen.
  std::uint64_t revision_before(LedgerGraph::Line line) const;
  const policy::RangeSet& stopped() const { return stopped_; }
  // Whether a signed line has revoked it by hand or stopped it.
  bool is_dismissed(std::uint64_t serial) const {
    return stopped_by_signed_.contains(serial) || revoked_by_signed_hand_.contains(serial);
  }
  // Whether a stop, a renewal or an adoption was recorded after the last publication.
  bool awaits_publication() const { return awaits_publication_; }

  // The newest serial that a signed line has issued in its place.
  std::optional<std::uint64_t> successor_of(std::uint64_t serial) const;
  // With all that they supersede or are superseded by, however indirectly.
  enum class Entries { all, signed_only };
  policy::RangeSet with_relatives(policy::RangeSet serials, Entries entries = Entries::all) const;
  // Whether it may still get a later last day, unless it is revoked.
  bool is_renewable(const LedgerKey& key, policy::Day today) const;

  // Those of these serials that were issued once, by a signed line, and of which no key can have a
  // last day as late as `date`. A signing key opens nothing, so its last day counts as the first.
  policy::RetiredSerials expired_before(policy::Day date, const policy::RangeSet& serials) const;

  // `master` is unlocked.
  void sign_with(const format::SecretKey& master);

  void record_keys(std::span<const event::Issue> keys);
  void record_certificate(const format::Holder& holder) { record({event::Certify{holder}}); }
  void record_delivery(const policy::RangeSet& serials);
  // Without a cause, the revocations were found in a public key from elsewhere.
  void record_publication(const format::PublishedState& state,
                          const std::optional<format::RevocationCause>& cause);
  // Marks serials that are revoked already as revoked by hand, so that no roster takes them back.
  // Returns whether any was not so marked yet.
  bool record_revocation_by_hand(const policy::RangeSet& serials);
  void record_renewal(event::Renew renewal);
  void record_negative_parts(std::span<const event::GrantNegation> parts);
  void record_finish(const policy::RangeSet& serials);
  void record_stop(policy::Day date, const policy::RangeSet& serials);
  void record_resumption(policy::Day date, const policy::RangeSet& serials);
  // Signs every unsigned line. The ledger must then be read again.
  void record_adoption();
  // Gives up the missing lines, and any later ones that nothing names. They may have renewed any
  // key for the public key's lifetime, or for a longer one that the ledger knows of.
  void record_loss(policy::Day date, std::optional<policy::Day> lifetime);

 private:
  using Line = LedgerGraph::Line;
  // A null event stands for the next of the keys that were added with these.
  using Events = std::deque<std::pair<Line, ParsedLine::Event>>;
  class BlockReader;
  class Replay;

  struct SerialEntry {
    std::uint64_t serial;
    std::uint32_t key;
    bool supersedes;
  };

  explicit Ledger(std::string path) : file_(std::move(path)) {}
  Ledger(std::string path, const format::Parameters& parameters);

  Events read_events(io::Source& file, Checkpoint* checkpoint = nullptr);
  void read_heading(const Json& line);
  void take_line(ParsedLine& line, std::size_t number, Events& events);
  void record(const std::vector<event::Any>& events, const LedgerGraph::Vouching& vouching = {});
  std::span<const SerialEntry> entries_in(policy::Range serials) const;

  LedgerFile file_;
  LedgerGraph graph_;
  std::string fingerprint_;
  std::size_t version_ = 0;  // the highest of its headings
  Digest authority_{};
  format::VerifyingKey verifying_key_{};
  std::optional<format::Signer> signer_;
  std::optional<policy::Day> as_of_;

  // All below is what Replay makes of the events.
  std::deque<LedgerKey> keys_;
  // The hash of a name, and a key that has it; ascending.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> by_name_;
  std::vector<const LedgerKey*> keys_with_ids_;
  std::vector<SerialEntry> by_serial_;  // ascending
  std::map<std::uint64_t, std::uint64_t> successors_;
  std::uint64_t highest_serial_ = 0;
  policy::RangeSet issued_, duplicates_, delivered_, confirmed_, parts_unwritten_, parts_unsigned_;

  Signers signers_;
  SerialMarks revocations_, stops_;
  policy::RangeSet revoked_by_hand_, revoked_by_signed_hand_, stopped_, stopped_by_signed_;
  policy::SerialsByRevision restored_;
  std::vector<std::pair<Line, std::uint64_t>> revisions_;  // of the signed publications
  // These only grow: serials revoked by hand, by a roster on a signed line, and for no known cause.
  policy::RangeSet ever_by_hand_, ever_by_sync_, ever_found_, distrusted_;
  Requests barred_;

  // The settings that no later one has replaced. Joined ledgers may have several.
  std::map<Line, std::optional<policy::Day>> lifetimes_;
  policy::Day longest_lifetime_ = 0, assumed_renewed_until_ = 0, last_day_ = 0;
  bool has_negative_parts_ = false, has_unsigned_publication_ = false, awaits_publication_ = false;
  format::PublishedState state_;
};

}  // namespace cpabe::authority
