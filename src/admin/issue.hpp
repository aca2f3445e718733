// Issuing one key.
#pragma once

#include "admin/revoke.hpp"

namespace cpabe::ops {

struct IssueRequest {
  Strings attributes;
  std::optional<std::string> name = {};
  policy::Day expires = policy::last_day;
  policy::DateOrder date_order = policy::DateOrder::unknown;
  bool revoke_earlier = false;  // the keys that the name has had
  std::string output = "-";
  bool replace = false;  // a file that has the output's name
  authority::OpenOptions opening = {};
  ChoosePassphrase passphrase = {};
  std::optional<format::Request> seal_to = {};
  std::optional<std::string> person = {};  // the id, for the scheme joint
  // A signing key, which needs a name. It then replaces only that name's signing keys.
  bool signing = false;
  io::Sink* sink = nullptr;  // takes the place of the output
};

struct Issued {
  format::Holder holder;
  policy::RangeSet earlier;  // the name's keys that were not revoked before, and are of its kind
  std::optional<Revocation> revocation;
  Publication publication;
};

Issued issue_key(const Context& context, Guard& guard, Master& master, const IssueRequest& request);

// The holder of the key that is asked for, without a serial.
format::Holder holder_for(const Context& context, const format::Parameters& parameters,
                          const IssueRequest& request);
// Throws for an undeclared attribute, and warns of doubtful ones.
void check_holder(const Context& context, const format::PublishedState& state,
                  const format::Holder& holder);
// Each request, with the name that it is to serve. Warns if the ledger has one under another name:
// whoever made a request can open all that is sealed to it.
void check_request_owners(const Context& context, const authority::Ledger& ledger,
                          const std::map<std::string, std::string>& names_by_request);
bool was_ever_sealed(const authority::Ledger& ledger, const std::string& name);
// For a key that is about to be written with neither a seal nor a passphrase.
void warn_if_sealed_before(const Context& context, const authority::Ledger& ledger,
                           const std::string& name);
// Each person's id, with the name that it is to have. Warns if the ledger has one under another
// name: whoever has had an id can combine their keys with those of its next holder.
void check_person_ids(const Context& context, const authority::Ledger& ledger,
                      std::map<std::string, std::string> names_by_person);

}  // namespace cpabe::ops
