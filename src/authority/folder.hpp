// An authority's folder, and the two files in it that hold no secret.
#pragma once

#include "authority/ledger.hpp"
#include "io/system.hpp"

namespace cpabe::authority {

struct Folder {
  std::string path;

  std::string public_key() const { return io::join(path, "public.json"); }
  std::string master_key() const { return io::join(path, "master.json"); }
  std::string ledger() const { return io::join(path, "ledger.jsonl"); }

  // Throws unless it looks like an authority's.
  void require() const;

  // Each throws, with the way out, if the file is missing or is not that authority's. An empty
  // fingerprint accepts any authority.
  envelope::PublicKey read_public_key(const std::string& fingerprint) const;
  Ledger read_ledger(const std::string& fingerprint) const;
};

// Throws if the public key has lost something that the ledger knows to have been published.
void refuse_rollback(const Folder& folder, const envelope::Bulletin& published,
                     const Ledger& ledger);

}  // namespace cpabe::authority
