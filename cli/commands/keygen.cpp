#include "admin/issue.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands/keygen_roster.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "files/keys/requests.hpp"
#include "roster/dates.hpp"

namespace cpabe::cli {
namespace {

policy::DateOrder read_date_order(const std::string& text) {
  if (ascii_lower(text) == "dmy") return policy::DateOrder::day_first;
  if (ascii_lower(text) == "mdy") return policy::DateOrder::month_first;
  throw usage_error("--date-order cannot be " + in_quotes(text), "give dmy or mdy");
}

class Keygen final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(attributes_);
    authority_options_.declare(options);
    options.value("-n,--name", "NAME", name_, "record whose key it is");
    options.value("--person", "ID", person_, "under the scheme joint, the person's id");
    options.flag("--signing", signing_, "issue a key that signs files, and opens none");
    options.flag("--replace", replace_, "revoke that name's earlier keys, and keep their last day");
    options.flag("--same-person", settings_.assurances.same_person,
                 "accept a request or id that has had another name");
    options.value("--to", "REQUEST", to_, "seal the key to a request, or to the one in a file");
    options.flag("--plain", settings_.assurances.plain,
                 "write it unsealed, although the name had a sealed key");
    options.value("--expires", "DATE", expires_,
                  "the last day on which the key is valid, or 'never'");
    options.value("--serial", "N", serial_, "continue the serial numbers from N");
    options.value("-o,--output", "KEY", settings_.output,
                  "the key's file, or a roster's directory");
    options.flag("-f,--force", settings_.force, "replace files that are in the way");
    options.flag("--json", settings_.json, "describe each new key on standard output");
    options.flag("--dry-run", settings_.opening.dry_run,
                 "show how a roster is read; issue nothing");
    options.value("--date-order", "dmy|mdy", date_order_, "how to read 03/04/2027");
    declare_threads(options);
    new_passphrase_.declare(options);
    roster_.declare(options);
  }

  int run(const Context& context) override {
    if (date_order_) settings_.date_order = read_date_order(*date_order_);
    if (expires_) {
      settings_.expires = concerning("--expires", [&] {
        return roster::read_expiry(*expires_,
                                   {policy::Case::folded, settings_.date_order, &context.clock});
      });
    }
    if (serial_) {
      settings_.opening.first_serial =
          read_number("--serial", *serial_, 1, policy::largest_value(policy::Kind::serial));
    }
    settings_.protect = new_passphrase_.is_wanted();
    if (settings_.assurances.plain && (to_ || settings_.protect)) {
      throw usage_error("--plain cannot be used with --to or a passphrase", "choose one");
    }
    if (!roster_.is_wanted()) {
      issue_one(context);
    } else if (signing_) {
      throw usage_error("--signing cannot be used with --roster",
                        "issue each signing key with -n NAME; --sync still revokes them");
    } else if (to_) {
      throw usage_error("--to cannot be used with --roster",
                        "name the column of requests with --request-column");
    } else if (person_) {
      throw usage_error("--person cannot be used with --roster",
                        "name the column of ids with --person-column");
    } else if (name_ || replace_ || new_passphrase_.has_file()) {
      throw usage_error(
          "--name, --replace and --new-passphrase-file cannot be used with --roster",
          "each row gives a name, --sync revokes older keys, and --protect generates a "
          "passphrase for each key");
    } else {
      roster_.run(context, authority_options_, settings_, attributes_);
    }
    return 0;
  }

 private:
  void check_usage(const std::string& path) const {
    if (attributes_.empty()) {
      throw usage_error("a key needs at least one attribute",
                        "as in: cpabe keygen -a acme -o ana.key legal 'level = 3'");
    }
    if (replace_ && !name_) throw usage_error("--replace needs a name", "give it with -n NAME");
    if (signing_ && !name_) throw usage_error("--signing needs a name", "give it with -n NAME");
    if (settings_.opening.dry_run) {
      throw usage_error("--dry-run goes with --roster",
                        "to try attributes without issuing a key, use 'cpabe policy --has'");
    }
    if (to_ && settings_.protect) {
      throw usage_error("a sealed key needs no passphrase",
                        "its owner can choose one with 'cpabe import --protect'");
    }
    if (settings_.json) refuse_json_beside_key(path);
  }

  void issue_one(const Context& context) {
    const std::string path = settings_.output.value_or("-");
    check_usage(path);
    ops::Guard guard;
    ops::IssueRequest request{.attributes = attributes_,
                              .name = name_,
                              .date_order = settings_.date_order,
                              .revoke_earlier = replace_,
                              .output = path,
                              .replace = settings_.force,
                              .opening = settings_.opening,
                              .passphrase = new_passphrase_.chooser(guard),
                              .person = person_,
                              .signing = signing_,
                              .assurances = settings_.assurances};
    if (expires_) request.expires = settings_.expires;
    if (to_) request.seal_to = concerning("--to", [&] { return read_request(guard, *to_); });
    ops::Master master = authority_options_.load(guard);
    const ops::Issued issued = issue_key(context, guard, master, request);

    note((signing_ ? "issued signing " : "issued ") + key_in_words(issued.holder) + ": " +
         attributes_in_words(issued.holder));
    if (request.seal_to) {
      note("sealed it to the request with the check code " + request.seal_to->check_code() +
           "; send it only if its owner has told you that code");
    }
    note_publication(issued.publication, issued.revocation);
    if (!replace_ && !issued.earlier.empty()) {
      note("that name's earlier keys are still valid (serial " + to_string(issued.earlier) + ")" +
           (master.parameters().scheme->is_identity_based() && !signing_
                ? ""
                : "; 'cpabe revoke --serial' revokes them"));
    }
    if (settings_.json) print_issued(issued.holder, path, request.seal_to, signing_);
  }

  Strings attributes_;
  AuthorityOptions authority_options_;
  MaybeString name_, person_, to_, expires_, serial_, date_order_;
  bool replace_ = false, signing_ = false;
  KeygenSettings settings_;
  NewPassphrase new_passphrase_;
  RosterKeygen roster_;
};

}  // namespace

const CommandInfo keygen_command = {
    .name = "keygen",
    .summary = "issue a key for some attributes, or for a whole roster",
    .usage =
        "cpabe keygen -a DIR [-n NAME] [-o KEY] [OPTION]... ATTRIBUTE...\n"
        "cpabe keygen -a DIR --roster FILE -o KEYS_DIR [OPTION]... [ATTRIBUTE]...",
    .examples =
        "cpabe keygen -a acme -n ana -o ana.key manager 'dept = legal' 'level = 4'\n"
        "cpabe keygen -a acme --roster staff.csv --columns dept,level -o keys",
    .everyday_options =
        "--authority --name --output --expires --replace --to --protect --roster --columns --sync",
    .make = make<Keygen>,
};

}  // namespace cpabe::cli
