#include "cli/commands/keygen_roster.hpp"

#include <unistd.h>

#include "authority/roster/issue.hpp"
#include "base/text.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

using authority::RosterPlan;

constexpr std::size_t most_named = 20;

void note_outdated(const std::vector<format::Holder>& keys, const std::string& which,
                   const std::string& fate) {
  if (keys.empty()) return;
  Strings names;
  for (const auto& key : std::span(keys).first(std::min(keys.size(), most_named))) {
    names.push_back(key_in_words(key));
  }
  if (keys.size() > most_named) names.emplace_back("...");
  note(counted(keys.size(), "older key") + " of people " + which + " " + fate + ": " +
       joined(names, ", "));
}

void note_summary(const RosterPlan& plan, bool sync, bool can_revoke, bool dry_run) {
  const auto changed = static_cast<std::size_t>(std::count_if(
      plan.orders.begin(), plan.orders.end(), [](const auto& order) { return order.is_change; }));
  note((dry_run ? "would issue " : "issued ") + counted(plan.orders.size(), "key") + ": " +
       with_commas(plan.orders.size() - changed) + " new, " + with_commas(changed) + " changed; " +
       with_commas(plan.unchanged) + " unchanged");
  const std::string fate = sync ? "to revoke" : "will still stand";
  note_outdated(plan.superseded, "whose row has changed", fate);
  note_outdated(plan.absent, "who are not in the roster", fate);
  if (!sync && can_revoke && !plan.outdated_serials().empty()) note("--sync revokes them");
}

void refuse_mass_revocation(const RosterPlan& plan, bool dry_run) {
  const std::size_t count = plan.superseded.size() + plan.absent.size();
  if (10 * count <= plan.standing) return;
  const std::string cause = "--sync would revoke " + with_commas(count) + " of " +
                            counted(plan.standing, "key") + ", which is more than a tenth";
  if (dry_run) return warn(cause + ", and needs --force");
  throw Error(Failure::system, cause,
              "check that the roster is whole (--dry-run lists them); if it is meant, add --force");
}

// Beside the directory, so that handing out the keys does not hand out these.
std::string default_passphrase_list(const std::string& directory) {
  const std::string path = io::status_of(directory) && io::name_of(directory).starts_with('.')
                               ? io::resolved(directory)
                               : directory;
  return path.substr(0, path.find_last_not_of('/') + 1) + ".passphrases.csv";
}

}  // namespace

void print_issued(const format::Holder& holder, const std::string& path) {
  Json object = holder_json(holder, false);
  object["file"] = path;
  print_line(object);
}

void RosterKeygen::declare(Options& options) {
  options.value("--roster", "FILE", roster_, "a key for each row of CSV, TSV or JSON");
  options.values("--columns", "A,B=NAME", columns_, "the roster's columns that give attributes");
  options.value("--name-column", "C", name_column_, "the column that names the keys");
  options.flag("--sync", sync_, "revoke the keys that the roster outdates");
  options.value("--passphrase-list", "FILE", passphrase_list_,
                "where a protected roster's passphrases go");
}

bool RosterKeygen::is_wanted() const {
  if (!roster_ && (name_column_ || passphrase_list_ || !columns_.empty() || sync_)) {
    throw usage_error("--columns, --name-column, --passphrase-list and --sync go with --roster",
                      "see cpabe-keygen(1)");
  }
  return roster_.has_value();
}

authority::RosterFormat RosterKeygen::format(const authority::Authority& authority,
                                             const KeygenSettings& settings) const {
  authority::RosterFormat format{name_column_.value_or("name"),
                                 std::nullopt,
                                 {authority.master().parameters.letter_case, settings.date_order},
                                 settings.expires};
  if (columns_.empty()) return format;
  Strings chosen;
  const std::string all = joined(columns_, ",");
  for (std::string_view rest = all; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    if (!trimmed(item).empty()) chosen.emplace_back(trimmed(item));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
  }
  format.columns = chosen;
  return format;
}

void RosterKeygen::run(AuthorityOptions& authority_options, const KeygenSettings& settings) const {
  if (!settings.output || settings.output == "-" || settings.output->empty()) {
    throw usage_error("a roster's keys need a directory", "name one with -o FOLDER");
  }
  if (passphrase_list_ && !settings.protect) {
    throw usage_error("--passphrase-list goes with --protect", "add --protect");
  }
  const std::string& directory = *settings.output;
  authority::IssueOptions options{std::nullopt, settings.force, {}};
  if (settings.protect) {
    options.passphrase_file = passphrase_list_.value_or(default_passphrase_list(directory));
  }

  Guard guard;
  guard.add_key(roster_.value());
  authority::Authority authority = authority_options.open(
      authority_options.load_master(guard, !settings.dry_run), settings.opening);
  const authority::Roster roster =
      read_roster(*roster_, format(authority, settings), authority.state().declared);
  const RosterPlan plan = plan_roster(authority, roster, directory);
  warn_of_some(roster.warnings);
  warn_of_some(plan.warnings);

  // Everything that can be refused is refused before the first key.
  const policy::RangeSet to_revoke = sync_ ? plan.outdated_serials() : policy::RangeSet();
  if (sync_ && (!to_revoke.empty() || !authority.can_revoke())) authority.with_revoked(to_revoke);
  if (options.passphrase_file) authority::check_passphrase_file(*options.passphrase_file);
  for (const RosterPlan::Order& order : plan.orders) {
    guard.check_output(order.path, settings.force || order.earlier_key_path);
    if (order.earlier_key_path && !io::are_one_file(order.path, *order.earlier_key_path)) {
      io::OutputFile::check(*order.earlier_key_path, false);
    }
  }
  if (sync_ && !settings.force) refuse_mass_revocation(plan, settings.dry_run);
  if (settings.dry_run) {
    for (const RosterPlan::Order& order : plan.orders) {
      if (settings.json) print_issued(order.holder, order.path);
      if (!settings.json) {
        print(key_in_words(order.holder) + ": " +
              printable(joined(to_strings(order.holder.credentials.attributes), ", ")) + "\n");
      }
    }
    return note_summary(plan, sync_, authority.can_revoke(), true);
  }

  const bool had_expiry = authority.state().expiry;
  io::make_directories(directory, 0700);
  if (!plan.orders.empty() && access(directory.c_str(), W_OK | X_OK) != 0) {
    throw io::system_failure("write in the directory", directory);
  }
  io::OutputFile::sweep(directory);
  {
    Progress progress(Progress::Unit::keys, plan.orders.size());
    options.on_issued = [&](const RosterPlan::Order& order) {
      if (settings.json) print_issued(order.holder, order.path);
      progress.advance(1);
    };
    issue_roster(authority, plan, options);
  }
  note_summary(plan, sync_, authority.can_revoke(), false);
  if (options.passphrase_file && !plan.orders.empty()) {
    note("their passphrases are in " + printable(*options.passphrase_file) +
         "; send those by another way than the keys");
  }
  if (authority.state().expiry != had_expiry) note_expiry_is_on(authority);
  if (!to_revoke.empty()) revoke_and_explain(authority, to_revoke, true);
}

}  // namespace cpabe::cli
