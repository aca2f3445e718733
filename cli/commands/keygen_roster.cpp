#include "cli/commands/keygen_roster.hpp"

#include "admin/roster.hpp"
#include "authority/passphrase_list.hpp"
#include "base/text.hpp"
#include "cli/commands/keygen_roster_notes.hpp"
#include "cli/hints/rosters.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/progress.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

using ops::RosterPlan;

// "N THINGS REST: a, b, ..."
template <class Item, class Name>
void note_some(const std::vector<Item>& items, std::string_view noun, const std::string& rest,
               Name name_of) {
  constexpr std::size_t most_named = 20;
  if (items.empty()) return;
  Strings names;
  for (const Item& item : std::span(items).first(std::min(items.size(), most_named)))
    names.push_back(name_of(item));
  if (items.size() > most_named) names.emplace_back("...");
  note(counted(items.size(), noun) + " " + rest + ": " + joined(names, ", "));
}

void note_summary(const RosterPlan& plan, const ops::RosterRequest& request, bool can_revoke) {
  const bool dry_run = request.opening.dry_run;
  const auto changed = static_cast<std::size_t>(
      std::ranges::count(plan.orders, true, &RosterPlan::Order::is_change));
  note((dry_run ? "would issue " : "issued ") + counted(plan.orders.size(), "key") + ": " +
       with_commas(plan.orders.size() - changed) + " new, " + with_commas(changed) + " changed; " +
       with_commas(plan.unchanged) + " unchanged");
  const auto note_keyless = [](const std::vector<const roster::Person*>& people,
                               const std::string& with) {
    note_some(people, "row", "with " + with + (people.size() == 1 ? " gets no key" : " get no key"),
              [](const roster::Person* person) { return printable(person->name); });
  };
  note_keyless(plan.without_attribute, "no attribute");
  note_keyless(plan.past_last_day, "a last day in the past");
  note_keyless(plan.with_barred_request, "the request of a revoked key");
  if (!plan.with_barred_request.empty()) note("each makes a new one with 'cpabe request --new'");

  const auto key = [](const format::Holder& holder) { return key_in_words(holder); };
  const std::string fate = request.at_expiry ? "to stop at expiry" : "to revoke";
  note_some(plan.superseded, "older key", "of people whose row has changed " + fate, key);
  note_some(plan.absent, "older key", "of people who are not in the roster " + fate, key);
  note_some(plan.outdated_signers, "signing key",
            "of people who are not in the roster or whose row has changed to revoke", key);
  note_some(plan.unlisted, "key", "of people who are not in the roster will stay valid", key);
  if (!plan.unlisted.empty() && can_revoke)
    note(request.sync ? "--sync revokes them once every row has a name" : "--sync revokes them");
  const policy::RangeSet lasting = plan.outdated_serials().without(plan.stoppable);
  if (request.at_expiry && !lasting.empty()) {
    note("serial " + to_string(lasting) + " would not expire in time, and " +
         (dry_run ? "would be" : "is") + " revoked at once");
  }
}

// Reports each doubt with its own hint, and ends with all the flags that those hints suggest.
Error report_refusal(const roster::Refusal& refusal) {
  if (refusal.doubts.size() == 1) return refusal.doubts[0];
  Strings flags;
  for (const Error& doubt : refusal.doubts) {
    report(doubt);
    const std::string some = flags_that_settle(doubt);
    if (!some.empty() && std::ranges::count(flags, some) == 0) flags.push_back(some);
  }
  return {Reason::doubtful_roster,
          "nothing was done, because of these " + counted(refusal.doubts.size(), "doubt"),
          flags.empty()
              ? ""
              : "if the first flags of each hint are right, add\n  " + joined(flags, " ")};
}

class RosterReport final : public ops::RosterListener {
 public:
  RosterReport(const KeygenSettings& settings, bool has_conditions)
      : settings_(settings), has_conditions_(has_conditions) {}

  void read(const roster::Roster& roster) override {
    note_reading(roster, has_conditions_, settings_.opening.dry_run);
    for (const Error& doubt : roster.doubts) report(doubt);
  }

  void planned(const RosterPlan& plan) override {
    for (const Error& doubt : plan.doubts) report(doubt);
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
  bool has_conditions_;
  std::optional<Progress> progress_;
};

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
roster::ForColumn read_for_column(const std::string& option, const std::string& argument,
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
  options.values("--ignore-column", "C", ignored_, "that column does not say who has left");
  options.flag("--merge", merge_, "join the rows that have the same name");
  options.values("--split", "COLUMN=CHARS", split_,
                 "split that column's cells at these characters");
  options.values("--extract", "COLUMN=REGEX", extract_, "take the first group of each match");
  options.values("--type", "COLUMN=TYPE", type_, "read that column as text, number, date or mixed");
  options.flag("--sync", sync_, "revoke keys whose row has changed or is gone");
  options.flag("--at-expiry", at_expiry_, "with --sync, stop renewing those keys instead");
  options.flag("--allow-mass-revocation", allow_mass_revocation_,
               "let a roster end over a tenth of the keys");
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
      {"--ignore-column", !ignored_.empty()},
      {"--allow-mass-revocation", allow_mass_revocation_},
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
  format.name_column = name_column_;
  format.ignored_columns = ignored_;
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
  for (const std::string& argument : type_)
    format.types.push_back(read_for_column("--type", argument, "code=text"));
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
  request.allow_mass_revocation = allow_mass_revocation_;
  request.assurances = settings.assurances;
  if (settings.protect)
    request.passphrase_list =
        passphrase_list_.value_or(authority::passphrase_list_beside(request.directory));
  RosterReport listener(settings, !where_.empty());
  const auto [plan, revocation, publication] = [&] {
    try {
      return issue_roster(context, guard, master, request, listener);
    } catch (const roster::Refusal& refusal) {
      throw report_refusal(refusal);
    }
  }();

  const bool dry_run = settings.opening.dry_run;
  if (dry_run) print_orders(plan, settings.json);
  note_summary(plan, request, !master.parameters().scheme->is_identity_based());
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
  if (plan.roster->doubts.empty() && plan.doubts.empty()) return;
  throw Error(Reason::doubtful_roster,
              dry_run ? "the rows in doubt would change nothing"
                      : "the rows in doubt have changed nothing; the rest is done",
              "settle the doubts above, and run the command again")
      .about(plan.roster->name);
}

}  // namespace cpabe::cli
