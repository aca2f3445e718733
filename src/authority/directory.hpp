// An authority's directory, and the two files in it that hold no secret.
#pragma once

#include "authority/ledger.hpp"
#include "io/system.hpp"

namespace cpabe::authority {

struct Directory {
  std::string path, public_key, master_key, ledger;

  // With the files that `cpabe setup` makes there, or else with those that cpabe-setup has made.
  static Directory at(const std::string& path);
  // For the classic commands, which name the two keys.
  static Directory of_files(const std::string& public_key, const std::string& master_key);

  // Throws unless it looks like an authority's.
  void require() const;

  // Each throws, with the way out, if the file is missing or is not that authority's. An empty
  // fingerprint accepts any authority.
  format::PublicKey read_public_key(const std::string& fingerprint) const;
  Ledger read_ledger(const std::string& fingerprint) const;
};

// Throws if the public key has lost something that the ledger knows to have been published.
void refuse_rollback(const Directory& directory, const format::PublishedState& published,
                     const Ledger& ledger);

}  // namespace cpabe::authority
