#include "cli/hints/rosters.hpp"

#include "cli/hints/table.hpp"
#include "roster/findings.hpp"

namespace cpabe::cli {
namespace {

// The first of the error's values is the column.
std::string flag_for_column(const Error& error, const std::string& flag, const std::string& rest) {
  return flag + " " + for_the_shell(error.values().at(0) + rest);
}

std::string to_extract(const Error& error) {
  return flag_for_column(error, "--extract", std::string("=") + roster::common_name_pattern);
}

std::string to_leave_out(const Error& error) {
  return "to leave such rows out, add " + flags_that_settle(error) +
         "; if they are to get keys, add " + flag_for_column(error, "--ignore-column", "");
}

// For an error that has values only if something can be suggested.
std::string suggestion_or(const Error& error, const std::string& general) {
  return error.values().empty() ? general : "add " + flags_that_settle(error) + "; " + general;
}

std::string path_of_roster(const Error& error) {
  return error.subject() == "standard input" ? "FILE" : for_the_shell(error.subject());
}

}  // namespace

// These are the choices that roster::settle makes.
std::string flags_that_settle(const Error& doubt) {
  using enum Reason;
  const std::vector<std::string>& values = doubt.values();
  if (doubt.reason() == names_repeated) return "--merge";
  if (values.empty()) return {};
  switch (doubt.reason()) {
    case rows_needed:
      return flag_for_column(doubt, "--rows", "");
    case name_column_needed:
      return flag_for_column(doubt, "--name-column", "");
    case last_day_unread:
      return flag_for_column(doubt, "--columns", "=expires");
    case accounts_disabled:
    case exclusion_missed:
      return flag_for_column(doubt, "--where", "!=" + values.at(1));
    case split_needed:
      return flag_for_column(doubt, "--split", "=," + values.at(1));
    case extract_needed:
      return (values.size() > 1 ? flag_for_column(doubt, "--split", "=" + values[1]) + " " : "") +
             to_extract(doubt);
    case type_needed:
      return flag_for_column(doubt, "--type", "=" + values.at(1));
    case date_order_needed:
      return "--date-order " + values[0];
    default:
      return {};
  }
}

Hints hints_about_rosters() {
  using enum Reason;
  const auto* const too_many =
      "check that the roster is whole (--dry-run lists the keys); if you intend this, add "
      "--allow-mass-revocation";
  return {
      {revoked_by_hand, "if they are back, issue their key with 'cpabe keygen -n NAME'"},
      {mass_revocation, too_many},
      {mass_revocation_ahead, too_many},
      {not_a_passphrase_list, "name another file with --passphrase-list"},

      // Doubts about the file or a column.
      {roster_incomplete,
       "fetch every page, and put each on one line of the roster; to use this part alone, add "
       "--ignore-column {$0}"},
      {rows_needed,
       +[](const Error& error) {
         return suggestion_or(error, "--rows PATH chooses the list of people");
       }},
      {name_column_needed,
       +[](const Error& error) {
         return suggestion_or(error,
                              "--name-column chooses the column of names, which must be unique");
       }},
      {columns_needed,
       "list the columns that give attributes with --columns A,B; for none, give --columns ''"},
      {names_repeated,
       "if those rows are about the same person, add --merge; if not, choose a column of unique "
       "names with --name-column"},
      {date_order_needed,
       +[](const Error& error) -> std::string {
         if (error.values().empty()) return "add --date-order dmy or --date-order mdy";
         return "add " + flags_that_settle(error) + ", which is the order of its other dates";
       }},
      {accounts_disabled, to_leave_out},
      {exclusion_missed, to_leave_out},
      {last_day_unread,
       "to end each key on that day, add --columns {$0=expires}; if the column means something "
       "else, add --ignore-column {$0}"},
      // values: the column, and the separators at which its other cells were split
      {split_needed,
       "to split the cells at commas, add --split {$0=,$1}; to keep the commas, add --split "
       "{$0=$1}"},
      {extract_needed,
       +[](const Error& error) {
         return "to take the common name of each, add " + flags_that_settle(error) +
                "; to take other parts, give --extract a pattern of your own";
       }},
      {pattern_cut_short,
       +[](const Error& error) { return "in place of that pattern, give " + to_extract(error); }},
      // values: the column, and the type to suggest
      {type_needed,
       "say how to read the column, as with --type {$0=$1}; the types are text, number and date, "
       "and "
       "mixed reads each value as a policy would"},
      {roster_is_xlsx,
       +[](const Error& error) {
         return "save it as CSV, or convert it with the package xlsx2csv:\n"
                "  xlsx2csv -f %Y-%m-%d " +
                path_of_roster(error) + " | cpabe keygen --roster - ...";
       }},
      {roster_is_ldif,
       +[](const Error& error) {
         return "convert it to JSON with the package python3-ldap:\n"
                "  /usr/bin/python3 -c 'import json, ldif, sys; "
                "p = ldif.LDIFRecordList(sys.stdin.buffer); p.parse(); "
                "json.dump([dict(e, dn=d) for d, e in p.all_records], sys.stdout, "
                "default=lambda b: b.decode(errors=\"replace\"))' < " +
                path_of_roster(error) + " | cpabe keygen --roster - ...";
       }},

      // Doubts about a row. The first value is the column.
      {name_missing, "name the person, or leave out such rows with --where {$0!=}"},
      {value_of_other_kind,
       "correct the cell; if the column has values of several kinds, add --type {$0=mixed}"},
      {cell_is_html, "write the character itself; to keep the text as it is, add --split {$0=}"},
      {partly_excluded,
       "delete the row that is out of date; to use the row that is not left out, add "
       "--ignore-column {$0}"},
      {row_of_totals,
       "leave it out with --where {$0!=$1}; if it is a person, give them another name"},
      {id_shared, "give each person one name and one id: keys with one id can be used together"},
  };
}

}  // namespace cpabe::cli
