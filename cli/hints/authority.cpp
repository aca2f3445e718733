#include "cli/hints/table.hpp"

namespace cpabe::cli {

Hints hints_about_authority() {
  using enum Reason;
  return {
      {not_an_authority, "name the directory that 'cpabe setup' made"},
      {master_key_missing,
       "check -a; if the master key is kept elsewhere, name it with --master-key, or each of "
       "its shares with --share"},
      {public_key_missing,
       "put the authority's newest public key there, or rebuild it from the ledger with 'cpabe "
       "publish --force'"},
      {public_key_unusable,
       "put the authority's newest public key there, or rebuild it from the ledger with 'cpabe "
       "publish --force'"},
      {ledger_missing,
       "restore it from a backup; or start a new one with 'cpabe keygen --serial N', with N "
       "above every serial ever issued"},
      {not_a_ledger,
       "restore it from a backup; or move it away, and start a new one with 'cpabe keygen "
       "--serial N'"},
      {ledger_disagrees,
       "if no corrected public key was signed, run 'cpabe publish'; only 'cpabe revoke "
       "--undo' lets a key back in"},
      {clock_leap,
       "set the clock; if it is right, confirm it with 'cpabe publish --trust-clock', and "
       "with --valid-for if you use that"},
      {serial_too_low, "leave out --serial, or give a larger one"},
      {no_such_name, "'cpabe list' shows the keys; choose one that has no name with --serial"},
      {end_dropped, "give the new key's end with --expires"},
      {signer_left, "give the name, to revoke all its keys"},
      {last_day_removed, "add --valid-for DAYS to give the public key a last day"},
      {insecure_curve, "leave out --curve; for an experiment, add --insecure"},
      {ledger_altered,
       "restore the ledger from a backup; or check those lines with 'cpabe list --adopt "
       "--dry-run', and accept them with 'cpabe list --adopt'"},
      {ledger_unsigned,
       "check the unsigned lines with 'cpabe list --adopt --dry-run', and sign them with "
       "'cpabe list --adopt'"},
      {ledger_lines_missing,
       "'cpabe list --verify' shows where; append a copy of the ledger that has them, or "
       "give them up with 'cpabe list --adopt --force'"},
      {lost_lines_refused,
       "append a copy of the ledger that has them; if there is none, add --force"},
      {request_barred,
       "its owner makes a new one with 'cpabe request --new'; issue their key to that"},
      {key_not_renewed, "'cpabe list' shows the keys, and 'cpabe keygen' issues a new one"},
      {key_unconfirmed, "if it is in use, renew it by name; if not, revoke it by serial"},
      {key_form_needed,
       "add --protect to give each such key a passphrase, or --plain to write it as it is"},
      {key_never_expires, "revoke it without --at-expiry"},
      {key_outlives_lifetime,
       "revoke it without --at-expiry, or with 'cpabe revoke --superseded' if it has been "
       "superseded"},
      {clock_doubted,
       "set the clock; if it is right, confirm it with 'cpabe publish --trust-clock', and "
       "with --valid-for if you use that"},
  };
}

}  // namespace cpabe::cli
