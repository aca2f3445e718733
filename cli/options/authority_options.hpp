// -a: the authority that a command works as. Also --scheme and --curve, which make one.
#pragma once

#include "cli/options/passphrases.hpp"
#include "ops/authority/master.hpp"

namespace cpabe::cli {

// The one given, or CPABE_AUTHORITY.
authority::Directory authority_directory(const MaybeString& given);

class AuthorityOptions {
 public:
  void declare(Options& options);

  // It refers to this object, for a passphrase.
  ops::Master load(ops::Guard& guard);

 private:
  MaybeString directory_, master_path_;
  Unlocker unlocker_;
};

// The default where none is given.
const abe::Scheme& choose_scheme(const MaybeString& name);
const CurveInfo& choose_curve(const MaybeString& name);
void declare_scheme_and_curve(Options& options, MaybeString& scheme, MaybeString& curve);

}  // namespace cpabe::cli
