// public.json: an authority's parameters, and what it currently says, under its signature.
#pragma once

#include "format/keys/declarations.hpp"
#include "format/keys/parameters.hpp"

namespace cpabe::format {

// The part of a public key that changes.
struct PublishedState {
  std::uint64_t revision = 0;
  policy::Day date = 0;
  std::optional<policy::Day> valid_until;
  bool expiry = false;
  policy::RangeSet revoked;
  Declarations declared;

  bool is_stale(const Clock& clock) const {
    return valid_until && *valid_until < policy::today(clock);
  }

  // Takes on the other's revocations and expiry, and its date and revision if they are later.
  // Returns whether this now shuts out a key that it let in.
  bool tighten_by(const PublishedState& other);

  // What a file made today under this policy demands.
  policy::Access access_for(policy::Node policy, const Clock& clock) const;

  // As fields of a document: all but the declarations.
  void add_to(nlohmann::ordered_json& document) const;
  static PublishedState read(Fields& fields);

  friend bool operator==(const PublishedState&, const PublishedState&) = default;
};

struct PublicKey {
  Parameters parameters;
  PublishedState state;
};

std::array<std::uint8_t, 32> signing_key_from(const Secret& seed);

std::string write_public_key(const PublicKey& key, const Secret& signing_seed);

// From UTF-8. Throws unless the signature holds.
PublicKey read_public_key(std::string_view text);

}  // namespace cpabe::format
