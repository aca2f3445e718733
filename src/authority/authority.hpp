// An authority at work: its master key, and its directory under an exclusive lock.
//
// A change replaces public.json first, and is then recorded in the ledger. Where the two disagree,
// as after a run that died in between, the stricter holds. Stops and renewals go the other way
// round, so that the public key names their lines.
#pragma once

#include "authority/directory.hpp"
#include "authority/key_writer.hpp"

namespace cpabe::authority {

struct FirstSettings {
  bool expiry = false;
  std::optional<policy::Day> lifetime = {};  // which turns expiry on too
};

// Makes the directory's three files. `master` is unlocked; it is stored under the passphrase.
// If `store_shares` is set, that is called instead, and there is no master key's file.
void create(const Context& context, const Directory& directory, const format::SecretKey& master,
            const FirstSettings& settings, const std::optional<format::Passphrase>& passphrase,
            const std::function<void()>& store_shares = {});

// Throws unless `create` may write there. Returns whether a run that died has left a master key,
// with which to finish.
bool check_before_creating(const Directory& directory);

struct OpenOptions {
  std::optional<std::uint64_t> first_serial = {};  // also starts a ledger, if none is there
  std::optional<std::uint64_t> serial_without_ledger = {};  // the same, only if none is there
  bool rebuild_public_key = false;  // from whatever is left of it and of the ledger
  bool without_ledger = false;      // if none is there, only the public key changes
  bool trust_clock = false;         // however far it is from the authority's last event
  bool adopting = false;            // the ledger's faults are about to be dealt with
  bool dry_run = false;             // nothing will be changed, so the master key may stay locked
};

// The next state of the public key, which has passed every check and given its warnings. So it can
// be made before other work, and published afterwards.
class Draft {
 public:
  const format::PublishedState& state() const { return state_; }
  // Files do not list revoked signers, so this cannot pass the limit on rows.
  void revoke_signers(const policy::RangeSet& serials) { state_.revoked_signers.insert(serials); }

 private:
  friend class Authority;
  explicit Draft(format::PublishedState state) : state_(std::move(state)) {}
  format::PublishedState state_;
  policy::RangeSet swept_;
};

class Authority {
 public:
  // Throws if the ledger is behind the public key, or behind what this machine remembers. If
  // public.json lacks something that the ledger has, this signs a corrected one.
  Authority(const Context& context, Directory directory, format::SecretKey master,
            OpenOptions opening = {});

  const Directory& directory() const { return directory_; }
  const format::SecretKey& master() const { return master_; }
  const format::PublishedState& state() const { return state_; }
  const format::PublishedState& state_as_found() const { return state_as_found_; }
  const Ledger& ledger() const { return ledger_; }
  // Why the ledger is behind, if it is. Only one that is being adopted can be.
  const std::optional<Error>& lag() const { return lag_; }

  // Today, unless the clock has leapt ahead; then the day of the last event. Keys count as expired
  // by this day.
  policy::Day trusted_day() const { return trusted_day_; }
  // Throws if the clock has leapt ahead, or is behind the public key.
  void require_trusted_clock() const;
  // The latest last day that a key may get now.
  policy::Day latest_last_day() const {
    return state_.last_day_for(trusted_day_, policy::last_day);
  }
  bool outlives_lifetime(policy::Day last_day) const { return last_day > latest_last_day(); }
  // It has expired, and will not be renewed.
  bool has_lapsed(const LedgerKey& key) const {
    return key.expires < trusted_day_ && !ledger_.is_renewable(key, trusted_day_);
  }

  policy::RangeSet serials_of(std::string_view name) const;
  bool can_revoke() const { return !master_.parameters.scheme->is_identity_based(); }

  // The next serial that is neither in the ledger nor revoked. Throws if the scheme has no such
  // key, or if the clock is so wrong that the lifetime would make it expire at once.
  std::uint64_t take_serial(const format::Holder& holder);

  // Throws if a key that was sealed to the request has ever been revoked by hand, or is among
  // `being_revoked`. The request's secret was on the lost laptop too.
  void require_unbarred(const format::Request& request,
                        const policy::RangeSet& being_revoked = {}) const;
  // Those of the revocations that the public key has, and the ledger has not caught up with.
  Ledger::Requests requests_not_yet_barred() const;

  // Records keys in the ledger, before they are written. The first key that has a last day turns
  // expiry on. Throws for a request that is barred, and for a key that outlives the lifetime.
  void enter(std::span<const event::Issue> keys);
  void confirm_delivery(const policy::RangeSet& serials);

  // Gets the text of a key's file, once the ledger has the key. It is durable when this returns.
  using Store = std::function<void(ByteView)>;
  // Issues one key under the next serial. The holder's last day is the person's own end, which the
  // lifetime may cut short in the result.
  format::Holder issue(KeyOrder order, const Store& store);
  // The same for a signing key, whose holder has a name. The lifetime does not apply to it.
  format::Holder issue_signing_key(KeyOrder order, const Store& store);

  // Records that keys are about to be written for these serials, until `latest_last_day` or their
  // own end. They are ascending, and their holders are in good standing.
  void enter_renewal(std::span<const std::uint64_t> serials);
  // Records that they will have negative parts which the ledger does not know of yet.
  void enter_negative_parts(std::span<const event::GrantNegation> parts);
  void confirm_last_renewal(const policy::RangeSet& serials);
  // Each must be followed by a publication.
  void stop(const policy::RangeSet& serials);
  void resume(const policy::RangeSet& serials);

  // Signs the ledger's unsigned lines, gives up its missing ones, and publishes. Nothing that a
  // signed line, the public key or this machine's memory has as revoked is let back in by that.
  void adopt();

  // Each throws if no file could be made under the result.
  // Each works out afresh which serials are retired.
  Draft draft_unchanged() const;
  // Revokes these serials, and also any keys between two revoked ranges that have expired for good
  // or only sign.
  Draft draft_revoking(const policy::RangeSet& serials) const;
  // The only way to a smaller revoked set, or to fewer revoked signers.
  Draft draft_restoring(const policy::RangeSet& serials,
                        const policy::RangeSet& signers = {}) const;
  Draft draft_declaring(format::Declarations declared) const;
  Draft draft_settings(std::optional<policy::Day> valid_until,
                       std::optional<policy::Day> lifetime) const;

  // Signs it as the next revision. With `by_sync`, what it revokes is merely outdated: a roster may
  // take those people back, and their requests stay usable.
  void publish(Draft draft, bool by_sync = false);
  // For serials that are revoked already: from now on, no roster gives their holders new keys.
  // Returns whether it recorded anything. A publication must then follow, so that the line cannot
  // be cut.
  bool confirm_revocation(const policy::RangeSet& serials);

  // What the ledger's keys hold, for a first declaration.
  format::Declarations attributes_in_use() const;

 private:
  std::optional<format::PublicKey> read_surviving_public_key() const;
  std::string reconcile(bool adopting);
  void check_clock(bool trusted);
  void choose_first_serial(std::optional<std::uint64_t> serial);
  std::uint64_t next_serial();
  Draft checked(format::PublishedState next) const;
  policy::SerialsByRevision restored_by(const format::PublishedState& next) const;
  void require_publishable() const;
  void update_ledger();

  const Context& context_;
  Directory directory_;
  format::SecretKey master_;
  os::Descriptor lock_;
  Ledger ledger_;
  bool keeps_ledger_ = true, starts_ledger_ = false;
  std::optional<Error> lag_;
  std::optional<format::PublicKey> found_;
  format::PublishedState state_, state_as_found_;
  // Of revocations that only the public key has, if it is known.
  std::optional<format::RevocationCause> unrecorded_cause_;
  policy::Day trusted_day_ = 0, next_date_ = 0;  // the second is the next public key's
  std::uint64_t last_serial_ = 0;
};

}  // namespace cpabe::authority
