// -a: the authority that a command works as, and what it says when the public key changes.
#pragma once

#include "authority/authority.hpp"
#include "cli/options/passphrases.hpp"

namespace cpabe::cli {

// The one given, or CPABE_AUTHORITY.
authority::Directory authority_directory(const MaybeString& given);

class AuthorityOptions {
 public:
  void declare(Options& options);

  // It is read and unsealed before the directory is locked, so nobody waits on a prompt.
  format::SecretKey load_master(Guard& guard, bool unsealed);
  void unseal(format::SecretKey& master);
  authority::Authority open(format::SecretKey master, authority::Opening opening = {}) const;
  authority::Authority open(bool unsealed, const authority::Opening& opening = {});

 private:
  std::string master_path() const;

  MaybeString directory_, master_path_;
  Unlocker unlocker_;
};

void note_new_public_key(const authority::Authority& authority);
void note_expiry_is_on(const authority::Authority& authority);

// What each file costs under these revocations, and a warning as the limit comes near.
void note_cost_of(const policy::RangeSet& revoked, const format::Parameters& parameters);

// Publishes them, and says what remains to be done.
void revoke_and_explain(authority::Authority& authority, const policy::RangeSet& serials,
                        bool by_sync = false);

}  // namespace cpabe::cli
