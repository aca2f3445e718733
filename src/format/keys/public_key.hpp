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
  policy::RangeSet revoked;  // the retired serials too
  Declarations declared;
  std::optional<policy::Day> lifetime = {};  // the most days for which a key is issued
  policy::RetiredSerials retired = {};
  policy::RangeSet unlisted = {};         // those of the retired that files leave out
  policy::RangeSet revoked_signers = {};  // which no file lists
  // Readers and signers whose revocation was undone, by the revision that undid it.
  policy::SerialsByRevision restored = {};

  // The serials that each new file lists as revoked.
  policy::RangeSet listed() const { return revoked.without(unlisted); }
  std::size_t version() const {
    return lifetime || !revoked_signers.empty() || has_negatable(declared) ? 2 : 1;
  }
  // The last day of a key that is issued on `day` to someone whose own last day is `end`.
  policy::Day last_day_for(policy::Day day, policy::Day end) const {
    return lifetime ? std::min(end, day + *lifetime) : end;
  }
  // Retires exactly these, which are revoked and have last days before `date`.
  void retire(policy::RetiredSerials serials);

  bool is_stale(const Clock& clock) const {
    return valid_until && *valid_until < policy::today(clock);
  }

  // Takes on the other's revocations and expiry, and its date and revision if they are later. A
  // serial stays retired only if both have retired it.
  // Returns whether this now shuts out a key that it let in.
  bool tighten_by(const PublishedState& other);

  // What a file made today under this policy demands.
  policy::Access access_for(policy::Node policy, const Clock& clock) const;

  // As fields of a document: what a writer needs, with only the listed serials as revoked.
  void add_to(nlohmann::ordered_json& document) const;
  static PublishedState read(Fields& fields);

  friend bool operator==(const PublishedState&, const PublishedState&) = default;
};

// Whether the first lifetime is the stricter. None is the longest.
inline bool is_shorter(std::optional<policy::Day> a, std::optional<policy::Day> b) {
  return a && (!b || *a < *b);
}

// Why a revision revokes the serials that it does. By default, somebody chose them.
struct RevocationCause {
  bool by_sync = false;         // a roster or a renewal has outdated them all
  policy::RangeSet swept = {};  // these had expired, and were added only to save rows
};

// How the authority's ledger stood when a public key was signed. Writers have no use for it.
struct LedgerMark {
  std::vector<Digest> heads;
  RevocationCause cause = {};  // for the ledger, should the run die before it records that
};

struct PublicKey {
  Parameters parameters;
  PublishedState state;
  std::optional<LedgerMark> ledger = {};

  std::size_t version() const { return std::max(parameters.version(), state.version()); }
};

std::array<std::uint8_t, 32> signing_key_from(const Secret& seed);

std::string write_public_key(const PublicKey& key, const Secret& signing_seed);

// From UTF-8. Throws unless the signature holds.
PublicKey read_public_key(std::string_view text);

}  // namespace cpabe::format
