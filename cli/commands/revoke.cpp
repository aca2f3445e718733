#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "format/stored_values.hpp"

namespace cpabe::cli {
namespace {

policy::Range read_serials(const std::string& text) {
  const std::uint64_t most = policy::largest_value(policy::Kind::serial);
  const std::size_t dots = text.find("..");
  const std::uint64_t low = read_number("--serial", text.substr(0, dots), 1, most);
  return {low, dots == text.npos
                   ? low
                   : read_number("the end of --serial", text.substr(dots + 2), low, most)};
}

class Revoke final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(request_.names);
    authority_.declare(options);
    options.values("--serial", "N[..M]", serials_, "revoke this serial or range; may be repeated");
    options.flag("--undo", request_.undo, "make the keys valid again");
    options.flag("--dry-run", request_.dry_run, "show what would change, and change nothing");
    options.flag("--json", json_, "describe the change as JSON");
  }

  int run(const Context& context) override {
    if (request_.names.empty() && serials_.empty()) {
      throw usage_error("no key is named", "give a name from the ledger, or --serial N");
    }
    for (const std::string& text : serials_) request_.serials.insert(read_serials(text));
    ops::Guard guard;
    ops::Master master = authority_.load(guard);
    const ops::RevokeResult result = revoke_keys(context, master, request_);
    explain(result);
    if (!json_) return 0;
    Json object = publication_json(result.publication);
    object.update({{"dry_run", request_.dry_run},
                   {"undo", request_.undo},
                   {"changed", format::to_json(result.revocation.changed)},
                   {"expired_too", format::to_json(result.revocation.joined)}});
    print_line(object);
    return 0;
  }

 private:
  void explain(const ops::RevokeResult& result) const {
    const auto& [revocation, publication] = result;
    if (revocation.changed.empty()) {
      note("serial " + to_string(revocation.asked) +
           (request_.undo ? " is not revoked" : " is already revoked"));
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
        "files encrypted while those keys were revoked stay closed to them until you run 'cpabe "
        "rewrap --force'");
  }

  ops::RevokeRequest request_;
  Strings serials_;
  AuthorityOptions authority_;
  bool json_ = false;
};

}  // namespace

const CommandInfo revoke_command = {
    "revoke", "stop keys from opening files encrypted from now on",
    "cpabe revoke -a DIR [OPTION]... (NAME | --serial N[..M])...",
    "cpabe revoke -a acme ana\ncpabe revoke -a acme --serial 17 --serial 40..49", make<Revoke>};

}  // namespace cpabe::cli
