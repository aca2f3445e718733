#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/report.hpp"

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

Error unknown_name(const std::string& name, const authority::Ledger& ledger) {
  Strings names;
  for (const format::Holder& key : ledger.keys()) {
    if (key.name) names.push_back(*key.name);
  }
  const auto meant = closest(name, names);
  return usage_error("the ledger has no key named " + in_quotes(name),
                     meant ? "did you mean " + in_quotes(*meant) + "?"
                           : "'cpabe list' shows the keys; one with no name goes by --serial");
}

class Revoke final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(names_);
    authority_options_.declare(options);
    options.values("--serial", "N[..M]", serials_, "a serial, or a range; may be repeated");
    options.flag("--undo", undo_, "let those keys in again");
    options.flag("--dry-run", dry_run_, "say what would change, and do nothing");
  }

  int run() override {
    if (names_.empty() && serials_.empty()) {
      throw usage_error("no key is named", "give a name from the ledger, or --serial N");
    }
    policy::RangeSet serials;
    for (const std::string& text : serials_) serials.insert(read_serials(text));
    authority::Authority authority = authority_options_.open(!dry_run_);
    for (const std::string& name : names_) {
      const policy::RangeSet theirs = authority.serials_of(name);
      if (theirs.empty()) throw unknown_name(name, authority.ledger());
      serials.insert(theirs);
    }
    undo_ ? restore(authority, serials) : revoke(authority, serials);
    return 0;
  }

 private:
  void revoke(authority::Authority& authority, const policy::RangeSet& serials) const {
    const policy::RangeSet fresh = serials.without(authority.state().revoked);
    if (fresh.empty()) return note("serial " + to_string(serials) + " is already revoked");
    policy::RangeSet known;
    for (const format::Holder& key : authority.ledger().keys()) {
      known.insert(key.credentials.serial);
    }
    if (const auto unknown = fresh.without(known); !unknown.empty()) {
      warn("serial " + to_string(unknown) +
           " is not in the ledger; once revoked, it is never issued");
    }
    const policy::RangeSet shared =
        fresh.without(fresh.without(authority.ledger().duplicate_serials()));
    if (!shared.empty()) {
      warn("serial " + to_string(shared) +
           " was issued more than once, and all of its keys go together");
    }
    if (!dry_run_) return revoke_and_explain(authority, serials);
    const policy::RangeSet after = authority.with_revoked(serials).revoked;
    note("would revoke serial " + to_string(fresh));
    note_cost_of(after, authority.master().parameters);
  }

  void restore(authority::Authority& authority, const policy::RangeSet& serials) const {
    format::PublishedState next = authority.state();
    next.revoked = next.revoked.without(serials);
    const policy::RangeSet restored = authority.state().revoked.without(next.revoked);
    if (restored.empty()) return note("serial " + to_string(serials) + " is not revoked");
    authority::refuse_if_too_costly(next.revoked);
    if (!dry_run_) authority.publish(next);
    note((dry_run_ ? "would restore serial " : "restored serial ") + to_string(restored));
    note_cost_of(next.revoked, authority.master().parameters);
    if (dry_run_) return;
    note_new_public_key(authority);
    note("files made meanwhile stay closed to those keys until you 'cpabe rewrap --force' them");
  }

  Strings names_, serials_;
  AuthorityOptions authority_options_;
  bool undo_ = false, dry_run_ = false;
};

}  // namespace

const CommandInfo revoke_command = {
    "revoke", "shut keys out of files made from now on",
    "cpabe revoke -a DIR [OPTION]... (NAME | --serial N[..M])...",
    "cpabe revoke -a acme ana\ncpabe revoke -a acme --serial 17 --serial 40..49", make<Revoke>};

}  // namespace cpabe::cli
