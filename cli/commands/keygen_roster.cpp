#include "cli/commands/keygen_roster.hpp"

#include "admin/roster.hpp"
#include "authority/passphrase_list.hpp"
#include "base/text.hpp"
#include "cli/commands/keygen_roster_notes.hpp"
#include "cli/hints/hints.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/progress.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

using ops::RosterPlan;

constexpr std::size_t most_named = 20;

void note_outdated(const std::vector<format::Holder>& keys, const std::string& which,
                   const std::string& fate, std::string_view kind = "older key") {
  if (keys.empty()) return;
  Strings names;
  for (const auto& key : std::span(keys).first(std::min(keys.size(), most_named))) {
    names.push_back(key_in_words(key));
  }
  if (keys.size() > most_named) names.emplace_back("...");
  note(counted(keys.size(), kind) + " of people " + which + " " + fate + ": " +
       joined(names, ", "));
}

void note_summary(const RosterPlan& plan, bool sync, bool at_expiry, bool can_revoke,
                  bool dry_run) {
  const auto changed = static_cast<std::size_t>(std::count_if(
      plan.orders.begin(), plan.orders.end(), [](const auto& order) { return order.is_change; }));
  note((dry_run ? "would issue " : "issued ") + counted(plan.orders.size(), "key") + ": " +
       with_commas(plan.orders.size() - changed) + " new, " + with_commas(changed) + " changed; " +
       with_commas(plan.unchanged) + " unchanged");
  const std::string fate = at_expiry ? "to stop at expiry" : sync ? "to revoke" : "will stay valid";
  note_outdated(plan.superseded, "whose row has changed", fate);
  note_outdated(plan.absent, "who are not in the roster", fate);
  note_outdated(plan.outdated_signers, "who are not in the roster or whose row has changed",
                sync ? "to revoke" : "will stay valid", "signing key");
  if (!sync && can_revoke && (!plan.outdated_serials().empty() || !plan.outdated_signers.empty())) {
    note("--sync revokes them");
  }
  const policy::RangeSet lasting = plan.outdated_serials().without(plan.stoppable);
  if (at_expiry && !lasting.empty()) {
    note("serial " + to_string(lasting) + " would not expire in time, and " +
         (dry_run ? "would be" : "is") + " revoked at once");
  }
}

class RosterReport final : public ops::RosterListener {
 public:
  explicit RosterReport(const KeygenSettings& settings) : settings_(settings) {}

  void read(const roster::Roster& roster) override {
    report_the_rest();
    note_reading(roster, settings_.opening.dry_run);
  }

  void planned(const RosterPlan& plan) override {
    report_the_rest();
    progress_.emplace(Progress::Unit::keys, plan.orders.size());
  }

  void issued(const RosterPlan& plan, const RosterPlan::Order& order) override {
    if (settings_.json)
      print_issued(plan.holder_of(order), plan.path_of(*order.person), order.request);
    progress_.value().advance(1);
  }

 private:
  const KeygenSettings& settings_;
  std::optional<Progress> progress_;
};

// A hint is normally shown only with the first warning of its reason. These differ by column.
Context with_every_hint(const Context& context) {
  Context changed = context;
  changed.on_warning = [&context](const Error& warning) {
    if (warning.values().empty()) return context.on_warning(warning);
    context.on_warning(Error(Reason::doubtful_roster, warning.what(), hint_for(warning))
                           .about(warning.subject())
                           .with_detail(warning.detail()));
  };
  return changed;
}

void print_orders(const RosterPlan& plan, bool json) {
  std::string lines;  // one write for each would be slow
  for (const RosterPlan::Order& order : plan.orders) {
    const format::Holder holder = plan.holder_of(order);
    if (json) {
      print_issued(holder, plan.path_of(*order.person), order.request);
      continue;
    }
    lines += key_in_words(holder) + ": " + attributes_in_words(holder) +
             (order.request ? "; check code " + order.request->check_code() : "") + "\n";
    if (lines.size() < 1 << 16) continue;
    print(lines);
    lines.clear();
  }
  print(lines);
}

// Splits an argument at its first '=', because a pattern or a value may hold more.
roster::ForColumn<std::string> read_for_column(const std::string& option,
                                                  const std::string& argument,
                                                  const std::string& example) {
  const std::size_t sign = argument.find('=');
  if (sign == 0 || sign == argument.npos) {
    throw usage_error(option + " cannot be " + in_quotes(argument),
                      "give a column and '=' first, as in " + option + " '" + example + "'");
  }
  return {argument.substr(0, sign), argument.substr(sign + 1)};
}

roster::RowCondition read_condition(const std::string& argument) {
  auto [column, value] = read_for_column("--where", argument, "enabled=true");
  // Either would be taken for a value that no row has, and '!=' would then keep every row.
  if (value.starts_with('=') || column.ends_with('<') || column.ends_with('>')) {
    throw usage_error("--where cannot be " + in_quotes(argument),
                      "write COLUMN=VALUE or COLUMN!=VALUE");
  }
  const bool negated = column.ends_with('!');
  if (negated) column.pop_back();
  return {column, value, negated};
}

roster::ForColumn<policy::Kind> read_type(const std::string& argument) {
  const auto [column, name] = read_for_column("--type", argument, "code=text");
  for (const policy::Kind kind : {policy::Kind::text, policy::Kind::number, policy::Kind::date}) {
    if (ascii_lower(trimmed(name)) == name_of(kind)) return {column, kind};
  }
  throw usage_error("there is no type " + in_quotes(name), "--type takes text, number or date");
}

}  // namespace

void RosterKeygen::declare(Options& options) {
  options.value("--roster", "FILE", roster_, "issue a key to each person in a CSV or JSON file");
  options.values("--columns", "A,B=NAME", columns_, "the roster's columns that give attributes");
  options.value("--name-column", "C", name_column_, "the column that holds the names");
  options.value("--request-column", "C", request_column_,
                "seal each key to the request in this column");
  options.value("--person-column", "C", person_column_, "under joint, the column of people's ids");
  options.value("--encoding", "NAME", encoding_, "the roster's encoding, such as cp1251");
  options.value("--rows", "PATH", rows_, "in JSON, where the list of people is");
  options.values("--where", "COLUMN=VALUE", where_, "use only such rows; != leaves them out");
  options.flag("--merge", merge_, "join the rows that have the same name");
  options.values("--split", "COLUMN=CHARS", split_,
                 "split that column's cells at these characters");
  options.values("--extract", "COLUMN=REGEX", extract_, "take the first group of each match");
  options.values("--type", "COLUMN=TYPE", type_, "read that column as text, number or date");
  options.flag("--sync", sync_, "revoke keys whose row has changed or is gone");
  options.flag("--at-expiry", at_expiry_, "with --sync, stop renewing those keys instead");
  options.value("--passphrase-list", "FILE", passphrase_list_,
                "with --protect, write the passphrases here");
}

bool RosterKeygen::is_wanted() const {
  const std::initializer_list<std::pair<const char*, bool>> given = {
      {"--columns", !columns_.empty()},
      {"--name-column", name_column_.has_value()},
      {"--request-column", request_column_.has_value()},
      {"--person-column", person_column_.has_value()},
      {"--encoding", encoding_.has_value()},
      {"--rows", rows_.has_value()},
      {"--where", !where_.empty()},
      {"--merge", merge_},
      {"--split", !split_.empty()},
      {"--extract", !extract_.empty()},
      {"--type", !type_.empty()},
      {"--sync", sync_},
      {"--at-expiry", at_expiry_},
      {"--passphrase-list", passphrase_list_.has_value()}};
  for (const auto& [option, is_given] : given) {
    if (roster_ || !is_given) continue;
    throw usage_error(std::string(option) + " goes with --roster", "see cpabe-roster(7)");
  }
  return roster_.has_value();
}

roster::RosterFormat RosterKeygen::format(const policy::Reading& reading,
                                             const KeygenSettings& settings) const {
  roster::RosterFormat format;
  if (name_column_) format.name_column = *name_column_;
  format.request_column = request_column_;
  format.person_column = person_column_;
  format.reading = reading;
  format.default_expiry = settings.expires;
  format.encoding = encoding_;
  format.rows_path = rows_;
  format.merge = merge_;
  for (const std::string& argument : where_) format.conditions.push_back(read_condition(argument));
  for (const std::string& argument : split_) {
    format.separators.push_back(read_for_column("--split", argument, "groups=,"));
  }
  for (const std::string& argument : extract_) {
    format.patterns.push_back(read_for_column("--extract", argument, "memberOf=CN=([^,]+)"));
  }
  for (const std::string& argument : type_) format.types.push_back(read_type(argument));
  if (columns_.empty()) return format;
  Strings& chosen = format.columns.emplace();
  for (const std::string& list : columns_) {
    for (const std::string_view item : split(list, ',')) {
      if (!trimmed(item).empty()) chosen.emplace_back(trimmed(item));
    }
  }
  return format;
}

void RosterKeygen::run(const Context& context, AuthorityOptions& authority_options,
                       const KeygenSettings& settings, const Strings& attributes) const {
  if (!settings.output || settings.output == "-" || settings.output->empty()) {
    throw usage_error("a roster's keys need a directory", "name one with -o KEYS_DIR");
  }
  if (passphrase_list_ && !settings.protect) {
    throw usage_error("--passphrase-list goes with --protect", "add --protect");
  }
  if (at_expiry_ && !sync_) throw usage_error("--at-expiry goes with --sync", "add --sync");
  ops::Guard guard;
  ops::Master master = authority_options.load(guard);
  const policy::Reading reading{master.parameters().letter_case, settings.date_order,
                                &context.clock};
  ops::RosterRequest request{
      roster_.value(),  *settings.output, format(reading, settings), sync_, settings.force, {},
      settings.opening, attributes};
  request.at_expiry = at_expiry_;
  if (settings.protect)
    request.passphrase_list =
        passphrase_list_.value_or(authority::passphrase_list_beside(request.directory));
  RosterReport report(settings);
  const auto [plan, revocation, publication] =
      issue_roster(with_every_hint(context), guard, master, request, report);

  const bool dry_run = settings.opening.dry_run;
  if (dry_run) print_orders(plan, settings.json);
  note_summary(plan, sync_, at_expiry_, !master.parameters().scheme->is_identity_based(), dry_run);
  const auto sealed = static_cast<std::size_t>(std::ranges::count_if(
      plan.orders, [](const RosterPlan::Order& order) { return order.request.has_value(); }));
  if (sealed > 0) {
    note((dry_run ? "would seal " : "sealed ") + counted(sealed, "key") +
         ", each to its owner's request; --dry-run and --json show the check codes");
  }
  if (request.passphrase_list && plan.orders.size() > sealed && !dry_run) {
    note((sealed == 0 ? "their passphrases are in " : "the others' passphrases are in ") +
         printable(*request.passphrase_list) + "; send them separately from the keys");
  }
  note_publication(publication, revocation);
}

}  // namespace cpabe::cli
