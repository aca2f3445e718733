#include "admin/adopt.hpp"

#include "base/text.hpp"

namespace cpabe::ops {

Adoption adopt_ledger(const Context& context, Master& master, const AdoptRequest& request,
                      const std::function<void(std::size_t, std::string_view)>& show) {
  authority::Authority authority =
      master.open(context, {.adopting = true, .dry_run = request.dry_run});
  const authority::Ledger& ledger = authority.ledger();
  Adoption adoption{ledger.graph().unsigned_lines().size(), !ledger.graph().missing().empty()};
  ledger.visit_unsigned_lines(show);
  if (adoption.gave_up_missing && !request.give_up_missing) {
    const Error error = Error(Reason::lost_lines_refused,
                              "lacks lines that the authority has signed, which may have issued, "
                              "renewed or stopped keys")
                            .about(printable(ledger.file().path()));
    if (!request.dry_run) throw Error(error);
    context.warn(error);
  }
  // After a run that died, the adoption may be recorded but not yet published.
  const bool is_due = adoption.lines > 0 || adoption.gave_up_missing ||
                      ledger.awaits_publication() ||
                      authority.state() != authority.state_as_found();
  if (is_due && !request.dry_run) authority.adopt();
  adoption.publication = Publication::of(authority);
  return adoption;
}

}  // namespace cpabe::ops
