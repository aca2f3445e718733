// The options that name an authority (-a, --master-key, --share) or choose its scheme and curve.
#pragma once

#include "admin/master.hpp"
#include "cli/options/passphrases.hpp"

namespace cpabe::cli {

// The directory given with -a, or else the one in CPABE_AUTHORITY.
authority::Directory authority_directory(const MaybeString& given);

class AuthorityOptions {
 public:
  void declare(Options& options);

  authority::Directory directory() const { return authority_directory(directory_); }
  // The result asks this object for passphrases, so it must not outlive it.
  ops::Master load(ops::Guard& guard);

 private:
  MaybeString directory_, master_path_;
  Strings share_paths_;
  Unlocker unlocker_;
};

// The values of --serial, each N or N..M.
policy::RangeSet read_serial_options(const Strings& texts);

// These return the default if no name is given.
const abe::Scheme& choose_scheme(const MaybeString& name);
const CurveInfo& choose_curve(const MaybeString& name);
void declare_scheme_and_curve(Options& options, MaybeString& scheme, MaybeString& curve);

}  // namespace cpabe::cli
