#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "format/stored_values.hpp"

namespace cpabe::cli {
namespace {

class Revoke final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(request_.names);
    authority_.declare(options);
    options.values("--serial", "N[..M]", serials_, "revoke this serial or range; may be repeated");
    options.flag("--allow-unissued", request_.allow_unissued,
                 "accept a serial that the ledger does not know");
    options.flag("--at-expiry", request_.at_expiry,
                 "only stop renewing the keys, which costs files nothing");
    options.flag("--superseded", request_.superseded,
                 "revoke every key that 'cpabe renew' gave a new serial");
    options.flag("--signing", request_.signing, "revoke only signing keys");
    options.flag("--undo", request_.undo, "take back a name's last revocation, or a serial's");
    options.flag("--dry-run", request_.dry_run, "show what would change, and change nothing");
    options.flag("--json", json_, "describe the change as JSON");
  }

  int run(const Context& context) override {
    const bool names_keys = !request_.names.empty() || !serials_.empty();
    if (request_.superseded && (names_keys || request_.undo || request_.at_expiry)) {
      throw usage_error("--superseded cannot be used with a name, --serial, --undo or --at-expiry",
                        "run it by itself");
    }
    if (request_.signing && (request_.superseded || request_.at_expiry)) {
      throw usage_error("--signing cannot be used with --superseded or --at-expiry",
                        "signing keys are never renewed, so revoke them at once");
    }
    if (!names_keys && !request_.superseded) {
      throw usage_error("no key is named", "give a name from the ledger, or --serial N");
    }
    request_.serials = read_serial_options(serials_);
    ops::Guard guard;
    ops::Master master = authority_.load(guard);
    const ops::RevokeResult result = revoke_keys(context, master, request_);
    explain(result);
    if (!json_) return 0;
    Json object = publication_json(result.publication);
    object.update({{"dry_run", request_.dry_run},
                   {"undo", request_.undo},
                   {"changed", format::to_json(result.revocation.changed)},
                   {"expired_too", format::to_json(result.revocation.joined)},
                   {"signers", format::to_json(result.signers)},
                   {"at_expiry", request_.at_expiry},
                   {request_.undo ? "resumed" : "stopped", format::to_json(result.stops)}});
    print_line(object);
    return 0;
  }

 private:
  std::string why_nothing_changed(const ops::RevokeResult& result) const {
    if (request_.superseded) return "no superseded key is ready to be revoked";
    if (result.revocation.asked.empty()) return "there is nothing to undo";
    const std::string state = request_.at_expiry ? "stopped" : "revoked";
    return "serial " + to_string(result.revocation.asked) +
           (request_.undo        ? " is not " + state
            : request_.at_expiry ? " is already stopped or revoked"
                                 : " is already revoked");
  }

  void explain_stops(const ops::RevokeResult& result) const {
    const std::string serials = "serial " + to_string(result.stops);
    if (request_.undo) {
      return note((request_.dry_run ? "would resume renewing " : "resumed renewing ") + serials);
    }
    note((request_.dry_run ? "would stop renewing " : "stopped renewing ") + serials +
         (result.last_day != 0 ? "; the last day is " + policy::format_date(result.last_day) : ""));
  }

  void explain(const ops::RevokeResult& result) const {
    const ops::Revocation& revocation = result.revocation;
    const ops::Publication& publication = result.publication;
    if (!result.waiting.empty()) {
      note("serial " + to_string(result.waiting) +
           " stays valid, because the key that supersedes it has not been written; run 'cpabe "
           "renew' again");
    }
    if (!result.relatives.empty()) {
      note("serial " + to_string(result.relatives) +
           " is the same key before or after a renewal, so it is included");
    }
    if (!result.same_person.empty()) {
      note("serial " + to_string(result.same_person) +
           " has the same person's id, so it is included");
    }
    if (!result.left_out.empty()) {
      note("serial " + to_string(result.left_out) +
           " was shut out at another time, and stays so; --undo --serial lets it back in");
    }
    if (!result.stops.empty()) explain_stops(result);
    if (request_.dry_run && !result.signers.empty()) {
      note((request_.undo ? "would restore signing key " : "would revoke signing key ") +
           to_string(result.signers));
    }
    if (revocation.changed.empty()) {
      if (result.stops.empty() && result.signers.empty()) note(why_nothing_changed(result));
      return note_publication(publication);
    }
    if (!request_.undo && !request_.dry_run) return note_publication(publication, revocation);
    note((!request_.dry_run ? "restored serial "
          : request_.undo   ? "would restore serial "
                            : "would revoke serial ") +
         to_string(revocation.changed));
    note_cost_of(revocation);
    if (request_.dry_run) return;
    note_publication(publication);
    note(
        "files that list those serials as revoked stay closed to them until you run 'cpabe "
        "rewrap'; files made while a serial was retired do not list it, and open for its "
        "next renewal");
  }

  ops::RevokeRequest request_;
  Strings serials_;
  AuthorityOptions authority_;
  bool json_ = false;
};

}  // namespace

const CommandInfo revoke_command = {
    .name = "revoke",
    .summary = "stop keys from opening files encrypted from now on",
    .usage =
        "cpabe revoke -a DIR [OPTION]... (NAME | --serial N[..M])...\n"
        "cpabe revoke -a DIR [OPTION]... --superseded",
    .examples =
        "cpabe revoke -a acme ana\n"
        "cpabe revoke -a acme --at-expiry bo\n"
        "cpabe revoke -a acme --serial 17 --serial 40..49",
    .everyday_options = "--authority --serial --at-expiry --undo --dry-run",
    .make = make<Revoke>,
};

}  // namespace cpabe::cli
