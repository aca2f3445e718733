#include "admin/publish.hpp"

namespace cpabe::ops {

Published publish(const Context& context, Master& master, const PublishRequest& request) {
  authority::Authority authority =
      master.open(context, {.rebuild_public_key = request.overwrite || master.lacks_public_key(),
                            .without_ledger = request.without_ledger,
                            .trust_clock = request.trust_clock});
  authority.require_trusted_clock();
  const policy::Day today = authority.trusted_day();
  std::optional<policy::Day> last_day = authority.state().valid_until;
  if (request.valid_for_ever) last_day.reset();
  if (request.valid_for) last_day = today + std::min(*request.valid_for, policy::last_day - today);
  if (last_day && *last_day < today) {
    throw Error(Reason::validity_needed,
                "the public key's last day, " + policy::format_date(*last_day) + ", has passed");
  }
  std::optional<policy::Day> lifetime = authority.state().lifetime;
  if (request.lifetime) lifetime = request.lifetime == 0U ? std::nullopt : request.lifetime;
  authority.publish(authority.draft_settings(last_day, lifetime));

  Published published{Publication::of(authority)};
  for (const authority::LedgerKey& key : authority.ledger().keys()) {
    if (authority.outlives_lifetime(key.expires) &&
        !authority.state().revoked.contains(key.serial)) {
      ++published.outliving;
    }
  }
  return published;
}

}  // namespace cpabe::ops
