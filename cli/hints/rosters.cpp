#include "cli/hints/table.hpp"

namespace cpabe::cli {
namespace {

std::string how_to_split(const Error& error) {
  std::string whole =
      "to keep each cell whole, add --split " + for_the_shell(error.values().at(0) + "=");
  if (error.values().at(1).empty()) return whole;
  return "to split the cells there, add --split " +
         for_the_shell(error.values().at(0) + "=" + error.values().at(1)) + "; " + whole;
}

}  // namespace

Hints hints_about_rosters() {
  using enum Reason;
  return {
      {revoked_by_hand, "if they are back, issue their key with 'cpabe keygen -n NAME'"},
      {date_order_needed, "add --date-order dmy or --date-order mdy"},
      {name_column_needed, "--name-column chooses the column of names, which must be unique"},
      {columns_needed,
       "list the columns that give attributes with --columns A,B; for none, give --columns ''"},
      {mass_revocation,
       "check that the roster is whole (--dry-run lists the keys); if you intend this, add "
       "--force"},
      {not_a_passphrase_list, "name another file with --passphrase-list"},
      {rows_needed, "--rows PATH chooses the list of people"},
      {name_missing, "--where 'COLUMN!=' leaves out the rows in which that column is empty"},
      {names_repeated,
       "if those rows are about the same person, --merge joins them; if not, choose a "
       "column of unique names with --name-column"},
      // values: the column, and the value that marks them
      {accounts_disabled, "leave them out with --where {$0!=$1}"},
      // values: the column, and the separators to suggest
      {split_needed, how_to_split},
      // values: the column
      {extract_needed,
       R"(to take the common name of each, use --split {$0=;} --extract {$0=^[Cc][Nn]=(([^,\]|\\.)+)})"},
      // values: the column, and the type to suggest
      {type_needed,
       "say how to read the column with --type {$0=$1}; the types are text, number and date"},
      // values: its path
      {roster_is_xlsx,
       "save it as CSV, or convert it with the package xlsx2csv:\n"
       "  xlsx2csv -f %Y-%m-%d {$0} | cpabe keygen --roster - ..."},
      // values: its path
      {roster_is_ldif,
       "convert it to JSON with the package python3-ldap:\n"
       "  /usr/bin/python3 -c 'import json, ldif, sys; "
       "p = ldif.LDIFRecordList(sys.stdin.buffer); p.parse(); "
       "json.dump([dict(e, dn=d) for d, e in p.all_records], sys.stdout, "
       "default=lambda b: b.decode(errors=\"replace\"))' < "
       "{$0} | cpabe keygen --roster - ..."},
  };
}

}  // namespace cpabe::cli
