#include "admin/publish.hpp"

namespace cpabe::ops {

Published publish(const Context& context, Master& master, const PublishRequest& request) {
  authority::Authority authority = master.open(
      context, {.rebuild_public_key = request.rebuild, .trust_clock = request.trust_clock});
  if (authority.state().revision == 0) {
    context.warn({Reason::system,
                  "there is neither a ledger nor a public key, so any revocations and declarations "
                  "are lost"});
  }
  if (authority.state().valid_until && !request.valid_for) {
    context.warn({Reason::last_day_removed, "the public key had a last day, and now has none"});
  }
  std::optional<policy::Day> last_day;
  if (request.valid_for) {
    last_day = authority.trusted_day() +
               std::min(*request.valid_for, policy::last_day - authority.trusted_day());
  }
  std::optional<policy::Day> lifetime = authority.state().lifetime;
  if (request.lifetime) lifetime = request.lifetime == 0U ? std::nullopt : request.lifetime;
  authority.publish(authority.draft_settings(last_day, lifetime));

  Published published{Publication::of(authority)};
  for (const authority::LedgerKey& key : authority.ledger().keys()) {
    if (authority.outlives_lifetime(key) && !authority.state().revoked.contains(key.serial())) {
      ++published.outliving;
    }
  }
  return published;
}

}  // namespace cpabe::ops
