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
       "publish'"},
      {public_key_unusable,
       "put the authority's newest public key there, or rebuild it from the ledger with 'cpabe "
       "publish --force' ('cpabe list --adopt' takes --force too)"},
      {ledger_missing,
       "restore it from a backup; or start a new one with 'cpabe keygen --serial N', with N above "
       "every serial ever issued (after 'cpabe publish --allow-missing', if the public key is lost "
       "too)"},
      {not_a_ledger,
       "restore it from a backup; or move it away, and start a new one with 'cpabe keygen "
       "--serial N'"},
      {ledger_disagrees, "sign a corrected one with 'cpabe publish', and hand that out"},
      {validity_needed, "give it a new one with --valid-for DAYS, or none with --valid-for ever"},
      {signed_while_stale, "'cpabe publish --valid-for DAYS' renews it"},
      {serial_too_low, "leave out --serial, or give a larger one"},
      {no_such_name, "'cpabe list' shows the keys; choose one that has no name with --serial"},
      {serial_unissued,
       "'cpabe list' shows the serials; for a key that the ledger does not know, add "
       "--allow-unissued"},
      {nothing_to_replace, "'cpabe list' shows the names; for a first key, leave out --replace"},
      {last_day_passed, "give a later day with --expires, or --expires never"},
      {another_persons, "check whose it is; if both are one person, add --same-person"},
      {key_was_sealed,
       "seal it with --to or --request-column, or add --protect; to write it as it is, add "
       "--plain"},
      {insecure_curve, "leave out --curve; for an experiment, add --insecure"},
      {ledger_altered,
       "restore the ledger from a backup; or check those lines with 'cpabe list --adopt "
       "--dry-run', and accept them with 'cpabe list --adopt'"},
      {ledger_unsigned,
       "check the unsigned lines with 'cpabe list --adopt --dry-run', and sign them with "
       "'cpabe list --adopt'"},
      {ledger_unverified,
       "check them with 'cpabe list --adopt --dry-run', and sign them with 'cpabe list --adopt'"},
      {ledger_lines_missing,
       "append a copy of the ledger that has them ('cpabe list --verify' shows where they were); "
       "if there is none, give them up with 'cpabe list --adopt --allow-missing'"},
      {authority_behind,
       "append the newest ledger to this one, and put the newest public.json here; if they are "
       "lost, go on with 'cpabe list --adopt --allow-missing', which keeps every revocation that "
       "you have seen"},
      {renewal_barred,
       "its owner makes a new one with 'cpabe request --new'; issue their key to that with 'cpabe "
       "keygen --replace'"},
      {serial_duplicated, "revoke that serial, and issue new keys to its holders"},
      {request_barred,
       "its owner makes a new one with 'cpabe request --new'; issue their key to that"},
      {key_not_renewed, "'cpabe list' shows the keys, and 'cpabe keygen' issues a new one"},
      {key_unconfirmed, "if it is in use, renew it by name; if not, revoke it by serial"},
      {key_form_needed,
       "add --protect to give each such key a passphrase, or --plain to write it as it is"},
      {key_never_expires, "revoke it without --at-expiry"},
      {clock_doubted,
       "set the clock; if it is right, confirm it with 'cpabe publish --trust-clock'"},
  };
}

}  // namespace cpabe::cli
