// Issuing one key.
#pragma once

#include "admin/revoke.hpp"
#include "authority/owners.hpp"

namespace cpabe::ops {

struct IssueRequest {
  Strings attributes;
  std::optional<std::string> name = {};
  std::optional<policy::Day> expires = {};  // without it, a replacement keeps the person's end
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
  authority::Assurances assurances = {};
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
// Throws for an undeclared attribute, or a last day that has passed.
void check_holder(const format::PublishedState& state, const format::Holder& holder);

}  // namespace cpabe::ops
