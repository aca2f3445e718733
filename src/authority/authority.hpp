// An authority at work: its master key, and its directory under an exclusive lock.
//
// A change replaces public.json first, and is then recorded in the ledger. Where the two disagree,
// as after a run that died in between, the stricter holds.
#pragma once

#include "authority/directory.hpp"
#include "io/output_file.hpp"

namespace cpabe::authority {

// Makes the directory's three files. `master` is unlocked; it is stored under the passphrase.
// If `store_shares` is set, that is called instead, and there is no master key's file.
void create(const Context& context, const Directory& directory, const format::SecretKey& master,
            bool expiry, const std::optional<format::Passphrase>& passphrase,
            const std::function<void()>& store_shares = {});

// Throws unless `create` may write there. Returns whether a run that died has left a master key,
// with which to finish.
bool check_before_creating(const Directory& directory);

struct Opening {
  std::optional<std::uint64_t> first_serial = {};           // also allows a missing ledger
  std::optional<std::uint64_t> serial_without_ledger = {};  // the same, if none is there
  bool rebuild_public_key = false;  // from whatever is left of it and of the ledger
  bool trust_clock = false;         // however far it is past the ledger's last event
  bool dry_run = false;             // nothing will be changed, so the master key may stay locked
};

// The next state of the public key, which has passed every check and given its warnings. So it can
// be made before other work, and published afterwards.
class Draft {
 public:
  const format::PublishedState& state() const { return state_; }

 private:
  friend class Authority;
  explicit Draft(format::PublishedState state) : state_(std::move(state)) {}
  format::PublishedState state_;
};

class Authority {
 public:
  // If public.json lacks a revocation or the expiry that the ledger has, this signs a corrected
  // one.
  Authority(const Context& context, Directory directory, format::SecretKey master,
            Opening opening = {});

  const Directory& directory() const { return directory_; }
  const format::SecretKey& master() const { return master_; }
  const format::PublishedState& state() const { return state_; }
  const format::PublishedState& state_as_found() const { return state_as_found_; }
  const Ledger& ledger() const { return ledger_; }

  // Today, unless the clock has leapt ahead; then the day of the last event. Keys count as expired
  // by this day, and the public key gets it as its date.
  policy::Day trusted_day() const { return trusted_day_; }

  policy::RangeSet serials_of(std::string_view name) const;
  bool can_revoke() const { return !master_.parameters.scheme->is_identity_based(); }

  // The next serial that is neither in the ledger nor revoked. Throws if the scheme has no such
  // key.
  std::uint64_t take_serial(const format::Holder& holder);

  // Records holders in the ledger, before their keys are written. The first key that has a last day
  // turns expiry on.
  void enter(std::span<const format::Holder> holders);
  void confirm_delivery(const policy::RangeSet& serials);

  // Issues one key: takes a serial, records it in the ledger and writes the key's file to disk.
  format::Holder issue(format::Holder holder, const std::optional<format::Passphrase>& passphrase,
                       io::OutputFile& out);

  // Each throws if no file could be made under the result.
  // Revokes these serials, and also any expired keys that lie between two revoked ranges.
  Draft draft_revoking(const policy::RangeSet& serials) const;
  // The only way to a smaller revoked set.
  Draft draft_restoring(const policy::RangeSet& serials) const;
  Draft draft_declaring(format::Declarations declared) const;
  Draft draft_valid_until(std::optional<policy::Day> last_day) const;

  // Signs it as the next revision.
  void publish(Draft draft, bool by_sync = false);
  // For serials that are revoked already: from now on, no roster gives their holders new keys.
  void confirm_revocation(const policy::RangeSet& serials);

  // What the ledger's keys hold, for a first declaration.
  format::Declarations attributes_in_use() const;

 private:
  void rebuild_state();
  void warn_of_lost_settings() const;
  void check_clock(bool trusted);
  void choose_first_serial(std::optional<std::uint64_t> serial);
  Draft checked(format::PublishedState next) const;
  void update_ledger();

  const Context& context_;
  Directory directory_;
  format::SecretKey master_;
  io::Descriptor lock_;
  Ledger ledger_;
  bool keeps_ledger_ = true;
  format::PublishedState state_, state_as_found_;
  policy::Day trusted_day_ = 0;
  std::uint64_t last_serial_ = 0;
};

}  // namespace cpabe::authority
