#include "admin/adopt.hpp"

namespace cpabe::ops {

Adoption adopt_ledger(const Context& context, Master& master, const AdoptRequest& request,
                      const std::function<void(std::size_t, std::string_view)>& show) {
  authority::Authority authority =
      master.open(context, {.rebuild_public_key = request.overwrite || master.lacks_public_key(),
                            .adopting = true,
                            .dry_run = request.dry_run});
  const authority::Ledger& ledger = authority.ledger();
  Adoption adoption{ledger.graph().unsigned_lines().size(), authority.lag().has_value()};
  ledger.visit_unsigned_lines(show);
  if (authority.lag() && !request.give_up_missing) throw Error(authority.lag().value());
  // After a run that died, the adoption may be recorded but not yet published.
  const bool is_due = adoption.lines > 0 || adoption.gave_up_missing ||
                      ledger.awaits_publication() || request.overwrite ||
                      master.lacks_public_key() || authority.state() != authority.state_as_found();
  if (is_due && !request.dry_run) authority.adopt();
  adoption.publication = Publication::of(authority);
  return adoption;
}

}  // namespace cpabe::ops
