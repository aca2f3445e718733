// Who gets a new key from a renewal, and under which serial.
#pragma once

#include "authority/authority.hpp"

namespace cpabe::authority {

// How a key that has no request is written.
enum class UnsealedForm { undecided, plain, with_passphrase };

struct RenewalPlan {
  // A key to write. It points into the authority's ledger.
  struct Order {
    const LedgerKey* key;
    std::uint64_t serial;  // a new one, if it supersedes that key
    policy::Day last_day;
    bool replaces = false;  // an earlier renewal of the same serial, which is in the directory
    std::vector<policy::Attribute> lacks = {};
    bool gains_parts = false;  // some of those may be in no key that was written

    bool supersedes() const { return serial != key->serial; }
    bool is_sealed() const { return !key->request_text.empty(); }
  };

  std::string directory;
  policy::Day today = 0;
  std::vector<Order> orders;  // by serial
  std::vector<Order> found;   // those whose keys are in the directory already
  // Keys that are neither revoked nor superseded, and get no new one.
  std::size_t stopped = 0, at_their_end = 0, passed_over = 0;
  std::vector<Error> failures;  // one for each kind of key that is passed over

  format::Holder holder_of(const Order& order) const;
  std::string path_of(const Order& order) const;
};

// Takes serials, but writes nothing. It is for everybody, or for the keys in `chosen`. Throws
// if the clock cannot be relied on, or if every key that is due is passed over.
RenewalPlan plan_renewal(Authority& authority, const std::string& directory, UnsealedForm form,
                         const std::optional<policy::RangeSet>& chosen);

}  // namespace cpabe::authority
