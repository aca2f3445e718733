#include "cli/hints/table.hpp"

namespace cpabe::cli {
namespace {

// values: the declarations
std::string removing_look_alikes(const Error& error) {
  std::string hint = "run: cpabe declare --remove";
  for (const std::string& declaration : error.values()) hint += " " + for_the_shell(declaration);
  return hint + "; if that is no misspelling, declare it again once the negation is in place";
}

// values: the names, which need no quotes
std::string allowing_variables(const Error& error) {
  std::string hint = "if you trust this one, add";
  for (const std::string& name : error.values()) hint += " --allow " + name;
  return hint;
}

}  // namespace

Hints hints_about_policies() {
  using enum Reason;
  return {
      {dash_as_policy, "'--policy-file -' reads one from standard input"},
      {expires_as_attribute,
       "a key gets its last day from 'keygen --expires DATE', and every file enforces it"},
      {not_declared, "if not, the authority can add it with 'cpabe declare', as {$0}"},
      {no_such_declaration, "'cpabe inspect' lists the declarations of a public key"},
      // values: the name
      {not_negatable,
       "the authority can allow it with 'cpabe declare --negatable', as {$0}; or name what is "
       "allowed, as in 'dept in (legal, finance)'"},
      // values: the name
      {values_needed, "name each of its values, as in: cpabe declare --negatable {$0 = VALUE} ..."},
      {look_alike_declared, removing_look_alikes},
      {keys_contradict,
       "revoke the earlier keys with it: add --replace, or --sync for a roster; a key with "
       "another name or none needs 'cpabe revoke --serial' first"},
      {undo_contradicts,
       "only one of the two can be valid: choose it with --undo --serial once the other is "
       "revoked, or issue a new key with 'cpabe keygen --replace'"},
      {label_needed, "give one with --label, as in --label hospital"},
      {label_not_wanted, "add --scheme joint, or leave out --label"},
      {person_needed,
       "give the id that all the authorities use for that person, with 'cpabe keygen "
       "--person ID', or --person-column for a roster"},
      {person_not_wanted,
       "leave out --person and --person-column; -n NAME records whose key it is"},
      {encoding_needed,
       "name the file's encoding with --encoding, such as cp1252, cp1250, cp1251, gbk, "
       "cp932 or utf-16le, or save the file as UTF-8"},
      {unknown_encoding, "'iconv -l' lists the names that --encoding takes"},
      {variable_decides_what_runs, allowing_variables},
  };
}

}  // namespace cpabe::cli
