// An authority at work: its master key, and its directory under an exclusive lock.
//
// public.json says what is revoked and declared. It is replaced first and the ledger is told
// afterwards, so a run that dies in between leaves a ledger that the next run brings up to date.
#pragma once

#include "authority/directory.hpp"
#include "io/output_file.hpp"

namespace cpabe::authority {

// Makes the directory's three files. `master` is unsealed; it is stored under the passphrase.
void create(const Directory& directory, const format::SecretKey& master, bool expiry,
            const std::optional<format::Passphrase>& passphrase);

// Throws unless `create` may write there. Returns whether a run that died has left a master key,
// with which to finish.
bool check_before_creating(const Directory& directory);

// Throws if so many revocations would leave no room for a policy.
void refuse_if_too_costly(const policy::RangeSet& revoked);

struct Opening {
  std::optional<std::uint64_t> first_serial = {};           // also allows a missing ledger
  std::optional<std::uint64_t> serial_without_ledger = {};  // the same, if none is there
  bool rebuild_public_key = false;  // from whatever is left of it and of the ledger
  void (*waiting)() = nullptr;      // is called if another run holds the lock
};

class Authority {
 public:
  // The master key may stay sealed if nothing is to be changed.
  Authority(Directory directory, format::SecretKey master, Opening opening = {});

  const Directory& directory() const { return directory_; }
  const format::SecretKey& master() const { return master_; }
  const format::PublishedState& state() const { return state_; }
  const Ledger& ledger() const { return ledger_; }

  policy::RangeSet serials_of(std::string_view name) const;

  // The next that is neither in the ledger nor revoked. Throws if the scheme has no such key.
  std::uint64_t take_serial(const format::Holder& holder);

  bool can_revoke() const { return !master_.parameters.scheme->is_identity_based(); }

  // Before their keys are written. The first that expires turns expiry on.
  void enter(std::span<const format::Holder> holders);
  void confirm_delivery(const policy::RangeSet& serials);

  // One key, from its serial to its durable file.
  format::Holder issue(format::Holder holder, const std::optional<format::Passphrase>& passphrase,
                       io::OutputFile& out);

  // Signs it as the next revision, dated today.
  void publish(format::PublishedState next, bool by_sync = false);

  // The state with these revoked too, and any expired keys that join two ranges. Throws if no
  // file could be made under it.
  format::PublishedState with_revoked(const policy::RangeSet& serials) const;

  // What the ledger's keys hold, for a first declaration.
  format::Declarations attributes_in_use() const;

 private:
  void rebuild_state();
  void update_ledger();

  Directory directory_;
  format::SecretKey master_;
  io::Descriptor lock_;
  Ledger ledger_;
  bool keeps_ledger_ = true;
  format::PublishedState state_;
  std::uint64_t last_serial_ = 0;
};

}  // namespace cpabe::authority
