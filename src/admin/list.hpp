// The keys that an authority has issued. It needs no master key.
#pragma once

#include "authority/directory.hpp"

namespace cpabe::ops {

// An authority's public key and ledger, checked against each other.
struct LedgerView {
  format::PublicKey published;
  authority::Ledger ledger;
  policy::Day day;        // on which things stood so: today, unless another was asked for
  bool is_audit = false;  // that day was asked for
  // Why a list would be incomplete or untrue. It may be shown, but the caller must then fail.
  std::optional<Error> fault = {};

  // With `as_of`, the revocations and last days are those at the end of that day.
  static LedgerView read(const Context& context, const authority::Directory& directory,
                         std::optional<policy::Day> as_of = {});
};

struct ListedKey {
  const authority::LedgerKey& entry;  // for a signing key, valid only during the visit
  bool revoked, expired;
  bool duplicate;  // another key has its serial
  bool delivered;
  bool retired, stopped;
  std::optional<policy::Day> revoked_on;
  std::optional<std::uint64_t> superseded_by;
  bool signing = false;
};

// Oldest first, with signing keys among them by serial. With `can_open`, the path of an encrypted
// file, only the keys that open it.
void list_keys(const Context& context, const LedgerView& records,
               const std::optional<std::string>& can_open,
               const std::function<void(const ListedKey&)>& visit);

// Throws unless every line of the ledger is signed and none is missing. Returns how many there are.
std::size_t verify_ledger(const Context& context, const authority::Directory& directory);

}  // namespace cpabe::ops
