#include "cli/hints/table.hpp"

namespace cpabe::cli {
namespace {

// The error carries a value if --keep would not help.
std::string delete_or_keep(const Error& error) {
  return error.values().empty()
             ? "add --delete to remove such files from the vault, or --keep to leave them there"
             : "or add --delete, which removes from the vault all that has gone from the source";
}

}  // namespace

Hints hints_about_vaults() {
  using enum Reason;
  return {
      {not_a_vault,
       "name a directory that 'cpabe vault put' made, once its revisions/ has arrived"},
      {is_a_vault, "'cpabe vault' reads and writes it; see cpabe-vault(1)"},
      {inside_vault, "only 'cpabe vault put' and 'cpabe rewrap', given the whole vault, change it"},
      {vault_conflict,
       "its writer copies any other writer's changes into the source, and then ends this with "
       "'cpabe vault put --resolve'"},
      {revision_damaged,
       "if it is still being copied, wait; otherwise its writer mends the vault with 'cpabe vault "
       "put --resolve'"},
      {not_arrived,
       "finish copying the vault, and run this again; if it is lost, the writer's next 'cpabe "
       "vault put' makes it anew from the source"},
      {part_damaged, "copy the vault again; if that does not help, tell its writer"},
      // values of both: the file
      {object_damaged,
       "copy it again; if the writer's own is damaged, the next 'cpabe vault put' makes a new one "
       "after you run: rm {$0}"},
      {part_superseded, "remove it from every copy of the vault; here, run: rm {$0}"},
      {not_in_vault, "'cpabe vault ls' lists what they open"},
      {vault_not_adopted, "to take the vault over, add --adopt and keys that open all its parts"},
      {part_not_adoptable, "or name a key that opens it, such as the master key, with -k"},
      {signer_not_adoptable,
       "your signature would vouch for its files, so put the source into a new vault; or, if you "
       "trust them, adopt them with --allow-drop in place of --sign, and then run it again with "
       "--sign"},
      {gone_from_source, delete_or_keep},
      {secret_in_source, "move it out of the source, or give it a rule with skip = true"},
      {other_contents_there, "add --force to replace it, or choose another directory"},
      {vault_not_renewable, "leave out --rekey, or use 'cpabe vault put --rekey'"},
  };
}

}  // namespace cpabe::cli
