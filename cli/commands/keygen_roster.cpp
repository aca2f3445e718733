#include "cli/commands/keygen_roster.hpp"

#include "base/text.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/progress.hpp"
#include "cli/ui/report.hpp"
#include "ops/authority/roster.hpp"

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

class RosterReport final : public ops::RosterListener {
 public:
  explicit RosterReport(const KeygenSettings& settings) : settings_(settings) {}

  void planned(const RosterPlan& plan) override {
    report_the_rest();
    progress_.emplace(Progress::Unit::keys, plan.orders.size());
  }

  void issued(const RosterPlan::Order& order) override {
    if (settings_.json) print_issued(order.holder, order.path);
    progress_.value().advance(1);
  }

 private:
  const KeygenSettings& settings_;
  std::optional<Progress> progress_;
};

// Beside the directory, so that handing out the keys does not hand out these.
std::string default_passphrase_list(const std::string& directory) {
  const std::string path = io::status_of(directory) && io::name_of(directory).starts_with('.')
                               ? io::resolved(directory)
                               : directory;
  return path.substr(0, path.find_last_not_of('/') + 1) + ".passphrases.csv";
}

}  // namespace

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

authority::RosterFormat RosterKeygen::format(const policy::Reading& reading,
                                             const KeygenSettings& settings) const {
  authority::RosterFormat format{name_column_.value_or("name"), std::nullopt, reading,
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

void RosterKeygen::run(const Context& context, AuthorityOptions& authority_options,
                       const KeygenSettings& settings) const {
  if (!settings.output || settings.output == "-" || settings.output->empty()) {
    throw usage_error("a roster's keys need a directory", "name one with -o FOLDER");
  }
  if (passphrase_list_ && !settings.protect) {
    throw usage_error("--passphrase-list goes with --protect", "add --protect");
  }
  ops::Guard guard;
  ops::Master master = authority_options.load(guard);
  const policy::Reading reading{master.parameters().letter_case, settings.date_order,
                                &context.clock};
  ops::RosterRequest request{roster_.value(), *settings.output, format(reading, settings),
                             sync_,           settings.force,   {},
                             settings.opening};
  if (settings.protect)
    request.passphrase_list = passphrase_list_.value_or(default_passphrase_list(request.directory));
  RosterReport report(settings);
  const auto [plan, revocation, publication] =
      issue_roster(context, guard, master, request, report);

  const bool dry_run = settings.opening.dry_run;
  for (const RosterPlan::Order& order :
       std::span(plan.orders).first(dry_run ? plan.orders.size() : 0)) {
    settings.json
        ? print_issued(order.holder, order.path)
        : print(key_in_words(order.holder) + ": " + attributes_in_words(order.holder) + "\n");
  }
  note_summary(plan, sync_, !master.parameters().scheme->is_identity_based(), dry_run);
  if (request.passphrase_list && !plan.orders.empty() && !dry_run) {
    note("their passphrases are in " + printable(*request.passphrase_list) +
         "; send those by another way than the keys");
  }
  note_publication(publication, revocation);
}

}  // namespace cpabe::cli
