// An authority's directory, and the two files in it that hold no secret.
#pragma once

#include "authority/ledger.hpp"
#include "base/context.hpp"
#include "platform/files.hpp"

namespace cpabe::authority {

struct Directory {
  std::string path, public_key, master_key, ledger;

  // With the files that `cpabe setup` makes there, or else with those that cpabe-setup has made.
  static Directory at(const std::string& path);
  // For the classic commands, which name the two keys.
  static Directory of_files(const std::string& public_key, const std::string& master_key);

  // Throws unless it looks like an authority's.
  void require() const;

  // Each throws an error with advice if the file is missing or is not that authority's. An empty
  // fingerprint accepts any authority's public key.
  format::PublicKey read_public_key(const std::string& fingerprint) const;
  Ledger read_ledger(const Evidence& evidence, Checkpoint* checkpoint = nullptr) const;
};

// Throws if the public key is older than the ledger, or as old and without one of its revocations.
void refuse_rollback(const Directory& directory, const format::PublishedState& published,
                     const Ledger& ledger);

// Whether the public key is the ledger's very next revision, from a run that died before it could
// record that.
bool is_next_revision(const format::PublicKey& published, const Ledger& ledger);

// Gives the public key the revocations, the expiry, the shorter lifetime and the settings that only
// the ledger has, and ends each retirement that the ledger contradicts. Returns what it lacked, in
// words, or nothing. A later revision proves nothing: it may be from a copy of the authority.
std::string tighten_by_ledger(const Ledger& ledger, format::PublicKey& published);

// Gives the state all that this machine has seen the authority shut out and the ledger has not
// restored, and the highest revision that it has seen. Returns whether the state lacked any.
bool tighten_by_memory(const Context& context, const Ledger& ledger, format::PublishedState& state);

// Why the ledger is behind, if it is: it lacks a line that a signature names, or events that the
// public key or this machine knows of. `state` is what the two files say together.
std::optional<Error> complaint_of_lag(const Context& context, const Ledger& ledger,
                                      const format::PublicKey* published,
                                      format::PublishedState state);

}  // namespace cpabe::authority
