#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands/keygen_roster.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"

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
    options.value("-n,--name", "NAME", name_, "whose key it is, for the ledger");
    options.flag("--replace", replace_, "revoke that name's earlier keys");
    options.value("--expires", "DATE", expires_, "the key's last day");
    options.value("--serial", "N", serial_, "go on issuing from serial N");
    options.value("-o,--output", "KEY", settings_.output,
                  "the key's file, or a roster's directory");
    options.flag("-f,--force", settings_.force, "replace files; let --sync revoke many keys");
    options.flag("--json", settings_.json, "describe each new key on standard output");
    options.flag("--dry-run", settings_.dry_run, "say what a roster would do, and do nothing");
    options.value("--date-order", "dmy|mdy", date_order_, "how to read 03/04/2027");
    options.value("-j,--threads", "N", threads_, "use at most N threads");
    new_passphrase_.declare(options);
    roster_.declare(options);
  }

  int run() override {
    limit_threads(threads_);
    if (date_order_) settings_.date_order = read_date_order(*date_order_);
    if (expires_) {
      settings_.expires = concerning(
          "--expires", [&] { return authority::read_expiry(*expires_, settings_.date_order); });
    }
    if (serial_) {
      settings_.opening.first_serial =
          read_number("--serial", *serial_, 1, policy::largest_value(policy::Kind::serial));
    }
    settings_.protect = new_passphrase_.is_wanted();
    if (!roster_.is_wanted()) {
      issue_one();
    } else if (name_ || replace_ || !attributes_.empty() || new_passphrase_.has_file()) {
      throw usage_error("--roster takes no attributes, --name, --replace or --new-passphrase-file",
                        "each row gives a name and attributes, and --protect generates a "
                        "passphrase for each key");
    } else {
      roster_.run(authority_options_, settings_);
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
    if (settings_.dry_run) {
      throw usage_error("--dry-run goes with --roster",
                        "'cpabe policy --has' tries attributes without a key");
    }
    if (settings_.json && (path == "-" || path == "/dev/stdout")) {
      throw usage_error("--json needs standard output, and so does the key",
                        "name the key's file with -o");
    }
  }

  void issue_one() {
    const std::string path = settings_.output.value_or("-");
    check_usage(path);
    Guard guard;
    new_passphrase_.add_to(guard);
    format::SecretKey master = authority_options_.load_master(guard, false);
    format::Holder holder{
        name_ ? MaybeString(authority::read_key_name(*name_)) : std::nullopt,
        {read_attributes(attributes_, {master.parameters.letter_case, settings_.date_order}), 0,
         settings_.expires},
        policy::today()};
    guard.check_output(path, settings_.force);
    authority_options_.unseal(master);
    const auto passphrase = new_passphrase_.get_if_wanted();
    // Opening a pipe may wait for its reader, which must not happen under the lock.
    io::OutputFile out(path, secret_output(path, settings_.force));

    authority::Authority authority = authority_options_.open(std::move(master), settings_.opening);
    const format::PublishedState before = authority.state();
    for (const policy::Attribute& attribute : holder.credentials.attributes) {
      require_declared(before.declared, policy::Leaf::of(attribute));
    }
    for (const std::string& warning : authority::warnings_about(holder.credentials)) warn(warning);
    const policy::RangeSet earlier =
        name_ ? authority.serials_of(*name_).without(before.revoked) : policy::RangeSet();
    if (replace_) authority.with_revoked(earlier);

    holder = authority.issue(holder, passphrase, out);
    note("issued " + key_in_words(holder) + ": " +
         printable(joined(to_strings(holder.credentials.attributes), ", ")));
    if (authority.state().expiry != before.expiry) note_expiry_is_on(authority);
    if (replace_ && earlier.empty()) {
      warn("there was no earlier key of " + in_quotes(*name_) + " to revoke");
    }
    if (replace_ && !earlier.empty()) revoke_and_explain(authority, earlier);
    if (!replace_ && !earlier.empty()) {
      note("that name's earlier keys still stand (serial " + to_string(earlier) + ")" +
           (authority.can_revoke() ? "; 'cpabe revoke --serial' takes them back" : ""));
    }
    if (settings_.json) print_issued(holder, path);
  }

  Strings attributes_;
  AuthorityOptions authority_options_;
  MaybeString name_, expires_, serial_, date_order_, threads_;
  bool replace_ = false;
  KeygenSettings settings_;
  NewPassphrase new_passphrase_;
  RosterKeygen roster_;
};

}  // namespace

const CommandInfo keygen_command = {
    "keygen", "issue a key for some attributes, or for a whole roster",
    "cpabe keygen -a DIR [-n NAME] [-o KEY] [OPTION]... ATTRIBUTE...\n"
    "cpabe keygen -a DIR --roster FILE -o FOLDER [OPTION]...",
    "cpabe keygen -a acme -n ana -o ana.key manager 'dept = legal' 'level = 4'\n"
    "cpabe keygen -a acme --roster staff.csv --columns dept,level -o keys",
    make<Keygen>};

}  // namespace cpabe::cli
