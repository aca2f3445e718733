// keygen --roster.
#pragma once

#include "authority/owners.hpp"
#include "cli/options/authority_options.hpp"
#include "roster/roster.hpp"

namespace cpabe::cli {

// The options that it shares with the rest of keygen.
struct KeygenSettings {
  MaybeString output;
  policy::Day expires = policy::last_day;
  policy::DateOrder date_order = policy::DateOrder::unknown;
  authority::OpenOptions opening;
  authority::Assurances assurances;
  bool protect = false, force = false, json = false;
};

class RosterKeygen {
 public:
  void declare(Options& options);

  // Throws if one of its options is given without --roster.
  bool is_wanted() const;

  void run(const Context& context, AuthorityOptions& authority_options,
           const KeygenSettings& settings, const Strings& attributes) const;

 private:
  roster::RosterFormat format(const policy::Reading& reading, const KeygenSettings& settings) const;

  MaybeString roster_, name_column_, request_column_, person_column_, passphrase_list_, encoding_,
      rows_;
  Strings columns_, where_, ignored_, split_, extract_, type_;
  bool sync_ = false, at_expiry_ = false, merge_ = false, allow_mass_revocation_ = false;
};

}  // namespace cpabe::cli
