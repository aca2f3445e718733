// What a line of the ledger can say, and its JSON.
#pragma once

#include <variant>

#include "authority/serial_bitmap.hpp"
#include "format/keys/public_key.hpp"
#include "format/keys/request.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::authority::event {

// A key is about to be written.
struct Issue {
  format::Holder holder;
  policy::Day end;  // the person's own; the key's last day is earlier if a lifetime cuts it short
  // As text, because decoding each would take as long as all the rest of reading a ledger.
  std::string request = {};
  std::optional<std::uint64_t> supersedes = {};

  // The holder's last day is the person's own end. The key's is no later than `latest_last_day`.
  static Issue of(format::Holder holder, policy::Day latest_last_day,
                  const std::optional<format::Request>& request = {});
};

// A signing key is about to be written.
struct Certify {
  format::Holder holder;
};

// Those keys have been written.
struct Deliver {
  policy::RangeSet serials;
};

// A public key has been signed, which differs so from the one before.
struct Publish {
  std::uint64_t revision;
  policy::Day date;
  std::optional<policy::Day> valid_until;
  bool expiry;
  policy::RangeSet revoke = {}, restore = {};
  format::RevocationCause cause = {};
  bool found = false;  // in a public key from elsewhere, so the cause is not known
  format::Declarations declare = {}, undeclare = {};
  bool sets_lifetime = false;
  std::optional<policy::Day> lifetime = {};
  policy::RangeSet revoke_signers = {}, restore_signers = {};
};

// Keys are about to be written that last until `expires`, or until their own end if it is earlier.
struct Renew {
  policy::Day date, expires;
  SerialBitmap serials;
};

// Renewed keys that last until their own end have been written.
struct Finish {
  policy::RangeSet serials;
};

// Those serials are not to be renewed, or are to be again.
struct Stop {
  policy::Day date;
  policy::RangeSet serials;
  bool undo = false;
};

// Lines were lost, which may have renewed any key until that day.
struct AssumeRenewedUntil {
  policy::Day date, until;
};

// Renewed keys of those serials are about to be written with the negative part for an attribute.
struct GrantNegation {
  policy::Day date;
  policy::Attribute attribute;
  SerialBitmap serials;
};

using Any = std::variant<Issue, Deliver, Publish, Renew, Finish, Stop, AssumeRenewedUntil,
                         GrantNegation, Certify>;

Any read(const nlohmann::ordered_json& line);
nlohmann::ordered_json to_json(const Any& event);
// None if it only confirms an earlier event.
std::optional<policy::Day> date_of(const Any& event);

}  // namespace cpabe::authority::event
