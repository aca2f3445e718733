#include "cli/ui/hints.hpp"

#include "base/text.hpp"

namespace cpabe::cli {
namespace {

struct Treatment {
  ExitCode code;
  std::string hint = {};
};

std::string for_the_shell(const std::string& text) { return quoted_for_shell(printable(text)); }

// The argument of an option such as --type, from the error's column and value.
std::string for_column(const Error& error, const char* sign) {
  return for_the_shell(error.values().at(0) + sign + error.values().at(1));
}

std::string how_to_split(const Error& error) {
  std::string whole =
      "to keep each cell whole, add --split " + for_the_shell(error.values().at(0) + "=");
  if (error.values().at(1).empty()) return whole;
  return "to split the cells there, add --split " + for_column(error, "=") + "; " + whole;
}

// The end of a pipe that converts the error's file.
std::string into_keygen(const Error& error) {
  const std::string& path = error.values().at(0);
  return (path == "-" ? "FILE" : for_the_shell(path)) + " | cpabe keygen --roster - ...";
}

// A single -p would replace every authority's policy.
std::string policy_for_each(const std::vector<std::string>& present) {
  constexpr std::size_t longest = 2000;
  std::string options;
  for (const std::string& policy : present) {
    options += " -p " + (policy.empty() ? "POLICY" : for_the_shell(policy));
  }
  return "give -p once for each -P, in their order" +
         (options.size() <= longest ? ":" + options
                                    : "; 'cpabe inspect' shows the present policies");
}

// There is no default case, so the compiler insists on a treatment for each new reason.
Treatment treatment_of(const Error& error) {
  constexpr const char* mend_public_key =
      "put the authority's newest public key there, or rebuild it from the ledger with 'cpabe "
      "publish --force'";
  switch (error.reason()) {
    using enum Reason;
    case system:
    case passphrase_wrong:
    case skipped_in_walk:
    case input_kept:
    case other_hard_link:
    case access_unknown:
    case metadata_lost:
    case offset_past_end:
    case public_keys_differ:
    case authority_dropped:
    case doubtful_serial:
    case nothing_to_replace:
    case revocations_costly:
    case ledger_not_kept:
    case clock_behind:
    case weak_curve:
    case other_authority:
      return {exit_failed};
    case invalid:
    case bad_argument:
    case record_too_large:
    case doubtful_policy:
    case doubtful_attribute:
    case doubtful_roster:
      return {exit_usage};
    case denied:
      return {exit_denied};
    case damaged:
      return {exit_damaged};
    case backend_unavailable:
      return {exit_failed, "or unset the variable"};

    case output_exists:
      return {exit_failed, "add --force to replace it, or choose another name"};
    case output_outdated:
      return {exit_failed, "add --force to replace what is out of date"};
    case output_needs_name:
      return {exit_usage, "name the output with -o"};
    case needs_whole_file:
      return {exit_usage, "leave out --rm and --update with --offset, --length and --salvage"};
    case input_is_directory:
      return {exit_usage, "add -r for each file in it, or pipe it through tar"};
    case binary_to_terminal:
      return {exit_usage, "name a file with -o, or pipe the output to a program"};
    case ciphertext_to_terminal:
      return {exit_usage, "name a file with -o, redirect the output, or add --armor"};
    case changed_meanwhile:
      return {exit_failed, "run this again"};
    case origin_unknown:
      return {exit_failed,
              "'cpabe decrypt -u' compares the two, and marks the input if they are the same; to "
              "replace the output all the same, give --force without --update"};
    case output_edited:
      return {exit_failed, "to replace it all the same, give --force without --update"};
    case payload_damaged:
      return {exit_damaged,
              "restore it from a backup; 'cpabe decrypt --salvage' writes all that is intact"};
    case text_mode_damage:
      return {exit_damaged,
              "copy the original again as binary; for e-mail, PowerShell's '>' or a Git text file, "
              "encrypt with --armor"};
    case not_a_ciphertext:
      return {exit_usage, "name a file that 'cpabe encrypt' made"};

    case secret_as_argument:
      return {
          exit_usage,
          "name the key's file; or put the text in CPABE_KEY, or pass it as <(printf %s \"$KEY\")"};
    case not_a_secret_key:
      return {exit_usage, "name a key that 'cpabe keygen' made, or master.json"};
    case not_a_user_key:
      return {exit_usage, "the authority issues keys with 'cpabe keygen'"};
    case key_falls_short:
      return {exit_denied,
              "'cpabe inspect' shows the file's policy and the key's attributes; the authority can "
              "issue a new key"};
    case header_forged:
      return {exit_damaged, "get the file again from its sender; 'cpabe inspect KEY' checks a key"};
    case attribute_not_held:
      return {exit_usage, "'cpabe inspect KEY' lists its attributes"};
    case key_readable_by_others:
      return {exit_failed, "write the key with -o KEY, which makes a file that only you can read"};

    case no_key:
      return {exit_usage, "name one with -k KEY, set CPABE_KEY, or store one with 'cpabe import'"};
    case key_needs_import:
      return {exit_usage, "its owner opens it with 'cpabe import FILE'"};
    case not_a_request:
      return {exit_usage, "copy the whole line that 'cpabe request' prints"};
    case request_unknown:
      return {exit_denied,
              "import it where the request was made, or send the authority the line that 'cpabe "
              "request' prints here"};
    case request_shared:
      return {exit_usage, "each person makes their own with 'cpabe request'"};
    case request_missing:
      return {exit_usage,
              "name the column of requests with --request-column; add --protect to give keys "
              "without one a passphrase, or leave those rows out with --where"};
    case key_no_longer_sealed:
      return {exit_failed, "seal it with --to or --request-column, or add --protect"};
    case shares_needed:
      return {exit_denied, "name each with --share FILE"};
    case share_as_key:
      return {exit_usage, "name it, and enough of the others, with --share FILE each"};
    case shares_differ:
      return {exit_damaged, "'cpabe inspect SHARE' shows a share's set and number"};

    case public_key_stale:
      return {exit_damaged,
              "get the authority's newest public.json, which it makes with 'cpabe publish'; make a "
              "new recipient for age from it, if you use one"};
    case public_key_going_stale:
      return {exit_failed, "'cpabe publish --valid-for DAYS' renews it"};
    case not_a_fingerprint:
      return {exit_usage,
              "give the 64 hex digits that 'cpabe inspect' shows, or at least the first 32"};
    case fingerprint_differs:
      return {exit_damaged,
              "check --fingerprint; if it is right, the key was swapped, so get it from the "
              "authority again"};

    case policy_widened:
    case authority_added:
      return {exit_failed,
              "if you intend this, add --allow-wider; --dry-run shows such changes beforehand"};
    case shut_out_keys_readmitted:
    case update_would_readmit:
      return {exit_failed,
              "use the authority's newest public.json, and check the clock; after 'cpabe revoke "
              "--undo', run 'cpabe rewrap --force' first"};
    case dropping_refused:
      return {exit_failed, "add its public key with another -P; if you intend this, add --force"};
    case readmitting_refused:
      return {exit_failed,
              "use the authority's newest public.json, and check the clock; if you intend this, "
              "add --force"};
    case policy_needed:
      return {exit_usage, policy_for_each(error.values())};

    case insecure_curve:
      return {exit_usage, "leave out --curve; for an experiment, add --insecure"};
    case old_key_needed:
      return {exit_usage,
              "'cpabe decrypt' and 'cpabe rewrap' open it if -k names the file of one of its old "
              "keys; cpabe-classic(1) has the steps"};
    case old_key_misplaced:
      return {exit_usage,
              "old keys only open old files, and only when -k names them; to make new keys and "
              "move the files, cpabe-classic(1) has the steps"};
    case old_policy_untrusted:
      return {exit_usage, "give its new policy with -p or by a rule, and leave out --from"};

    case rules_untrusted:
      return {exit_failed,
              "check what it says; then make it yours and run 'chmod o-w' on it, or name it with "
              "--rules"};
    case no_rule:
      return {exit_usage,
              "give it a rule with a policy, or one with skip = true for -r to pass it"};
    case outside_rules:
      return {exit_usage, "give its policy with -p"};
    case not_of_rules:
      return {exit_usage, "leave out -P; to do without the rules, give both -P and -p"};
    case authorities_changed:
      return {exit_damaged,
              "ask the authority for its fingerprint, not by way of this tree; then confirm it "
              "once, with 'cpabe status --fingerprint FP'"};
    case authorities_not_remembered:
      return {exit_failed,
              "set XDG_STATE_HOME to a directory that you can write, or give --fingerprint"};
    case public_key_older:
      return {exit_failed,
              "get the newest public key; if this one is right, confirm it with --fingerprint"};
    case widening_refused:
      return {exit_failed,
              "the file was moved or its rule has changed, so check who did that; if you intend "
              "this, add --allow-wider"};
    case rules_would_readmit:
      return {exit_failed,
              "use the authority's newest public.json, and check the clock; after 'cpabe revoke "
              "--undo', run 'cpabe rewrap -P PUBLIC --force' first"};
    case rules_would_drop:
      return {exit_failed,
              "add that authority's public key; if you intend to drop it, run 'cpabe rewrap "
              "--force' first"};
    case wider_than_rule:
      return {exit_failed,
              "anyone can plant such a file; 'cpabe rewrap' gives it its rule's access, and "
              "--allow-wider edits it as it is"};
    case newer_elsewhere:
      return {exit_failed,
              "compare them with: cpabe decrypt -c " + for_the_shell(error.values().at(0)) +
                  " | diff - " + for_the_shell(error.values().at(1)) +
                  "\n  then run decrypt -f to keep the first, or encrypt -f without -u "
                  "to keep the second"};
    case encrypted_copy_gone:
      return {exit_failed,
              "it may be under a stricter rule now, so remove this plaintext; to encrypt it all "
              "the same, name it or add --allow-wider"};
    case sync_not_noted:
      return {exit_failed,
              "--update is less sure in this tree until XDG_STATE_HOME can be written"};
    case rules_not_used:
      return {exit_failed, "run this from inside that tree, or name its rules with --rules"};
    case edit_keeps_policy:
      return {exit_usage, "leave out -p, --armor and --pad; 'cpabe rewrap' changes a policy"};
    case no_private_place:
      return {exit_failed, "set XDG_RUNTIME_DIR to a directory outside the tree"};
    case merge_refused:
      return {exit_failed,
              "the file is as in HEAD, which in a rebase is upstream; read the other side with "
              "'git show :3:FILE | cpabe decrypt', give the file its rule's policy with 'cpabe "
              "rewrap', and bring the changes in with 'cpabe edit'"};
    case merge_conflict:
      return {exit_failed, "resolve it with: cpabe edit " + for_the_shell(error.values().at(0))};

    case dash_as_policy:
      return {exit_usage, "'--policy-file -' reads one from standard input"};
    case expires_as_attribute:
      return {exit_usage,
              "a key gets its last day from 'keygen --expires DATE', and every file enforces it"};
    case not_declared:
      return {exit_usage, "if not, the authority can add it with 'cpabe declare', as " +
                              in_quotes(error.values().at(0))};
    case not_negatable:
      return {exit_usage, "the authority can allow it with 'cpabe declare --negatable', as " +
                              in_quotes(error.values().at(0)) +
                              "; or name what is allowed, as in 'dept in (legal, finance)'"};
    case values_needed:
      return {exit_usage, "name each of its values, as in: cpabe declare --negatable " +
                              for_the_shell(error.values().at(0) + " = VALUE") + " ..."};
    case keys_contradict:
      return {exit_usage,
              "revoke the earlier keys with it: add --replace, or --sync for a roster; a key with "
              "another name or none needs 'cpabe revoke --serial' first"};
    case undo_contradicts:
      return {exit_usage,
              "only one of the two can be valid: choose it with --undo --serial once the other is "
              "revoked, or issue a new key with 'cpabe keygen --replace'"};
    case label_needed:
      return {exit_usage, "give one with --label, as in --label hospital"};
    case label_not_wanted:
      return {exit_usage, "add --scheme joint, or leave out --label"};
    case person_needed:
      return {exit_usage,
              "give the id that all the authorities use for that person, with 'cpabe keygen "
              "--person ID', or --person-column for a roster"};
    case person_not_wanted:
      return {exit_usage,
              "leave out --person and --person-column; -n NAME records whose key it is"};
    case no_such_declaration:
      return {exit_usage, "'cpabe inspect' lists the declarations of a public key"};

    case not_an_authority:
      return {exit_usage, "name the directory that 'cpabe setup' made"};
    case master_key_missing:
      return {
          exit_failed,
          "check -a; if the master key is kept elsewhere, name it with --master-key, or each of "
          "its shares with --share"};
    case public_key_missing:
      return {exit_failed, mend_public_key};
    case public_key_unusable:
      return {exit_damaged, mend_public_key};
    case ledger_missing:
      return {exit_failed,
              "restore it from a backup; or start a new one with 'cpabe keygen --serial N', with N "
              "above every serial ever issued"};
    case not_a_ledger:
      return {exit_usage,
              "restore it from a backup; or move it away, and start a new one with 'cpabe keygen "
              "--serial N'"};
    case ledger_disagrees:
      return {exit_failed,
              "if no corrected public key was signed, run 'cpabe publish'; only 'cpabe revoke "
              "--undo' lets a key back in"};
    case clock_leap:
      return {exit_failed,
              "set the clock; if it is right, confirm it with 'cpabe publish --trust-clock', and "
              "with --valid-for if you use that"};
    case serial_too_low:
      return {exit_usage, "leave out --serial, or give a larger one"};
    case no_such_name:
      return {exit_usage, "'cpabe list' shows the keys; choose one that has no name with --serial"};
    case end_dropped:
      return {exit_failed, "give the new key's end with --expires"};
    case signer_left:
      return {exit_failed, "give the name, to revoke all its keys"};
    case last_day_removed:
      return {exit_failed, "add --valid-for DAYS to give the public key a last day"};

    case ledger_altered:
      return {exit_damaged,
              "restore the ledger from a backup; or check those lines with 'cpabe list --adopt "
              "--dry-run', and accept them with 'cpabe list --adopt'"};
    case ledger_unsigned:
      return {exit_failed,
              "check the unsigned lines with 'cpabe list --adopt --dry-run', and sign them with "
              "'cpabe list --adopt'"};
    case ledger_lines_missing:
      return {exit_damaged,
              "'cpabe list --verify' shows where; append a copy of the ledger that has them, or "
              "give them up with 'cpabe list --adopt --force'"};
    case lost_lines_refused:
      return {exit_damaged,
              "append a copy of the ledger that has them; if there is none, add --force"};
    case request_barred:
      return {exit_failed,
              "its owner makes a new one with 'cpabe request --new'; issue their key to that"};
    case key_not_renewed:
      return {exit_failed, "'cpabe list' shows the keys, and 'cpabe keygen' issues a new one"};
    case key_unconfirmed:
      return {exit_failed, "if it is in use, renew it by name; if not, revoke it by serial"};
    case key_form_needed:
      return {exit_usage,
              "add --protect to give each such key a passphrase, or --plain to write it as it is"};
    case key_never_expires:
      return {exit_usage, "revoke it without --at-expiry"};
    case key_outlives_lifetime:
      return {exit_failed,
              "revoke it without --at-expiry, or with 'cpabe revoke --superseded' if it has been "
              "superseded"};
    case clock_doubted:
      return {exit_failed,
              "set the clock; if it is right, confirm it with 'cpabe publish --trust-clock', and "
              "with --valid-for if you use that"};

    case revoked_by_hand:
      return {exit_usage, "if they are back, issue their key with 'cpabe keygen -n NAME'"};
    case date_order_needed:
      return {exit_usage, "add --date-order dmy or --date-order mdy"};
    case name_column_needed:
      return {exit_usage, "--name-column chooses the column of names, which must be unique"};
    case columns_needed:
      return {
          exit_usage,
          "list the columns that give attributes with --columns A,B; for none, give --columns ''"};
    case mass_revocation:
      return {exit_failed,
              "check that the roster is whole (--dry-run lists the keys); if you intend this, add "
              "--force"};
    case not_a_passphrase_list:
      return {exit_failed, "name another file with --passphrase-list"};
    case rows_needed:
      return {exit_usage, "--rows PATH chooses the list of people"};
    case name_missing:
      return {exit_usage, "--where 'COLUMN!=' leaves out the rows in which that column is empty"};
    case names_repeated:
      return {exit_usage,
              "if those rows are about the same person, --merge joins them; if not, choose a "
              "column of unique names with --name-column"};
    case accounts_disabled:
      return {exit_usage, "leave them out with --where " + for_column(error, "!=")};
    case split_needed:
      return {exit_usage, how_to_split(error)};
    case extract_needed:
      return {exit_usage, "to take the common name of each, use --split " +
                              for_the_shell(error.values().at(0) + "=;") + " --extract " +
                              for_the_shell(error.values().at(0) + R"(=^[Cc][Nn]=(([^,\]|\\.)+))")};
    case type_needed:
      return {exit_usage, "say how to read the column with --type " + for_column(error, "=") +
                              "; the types are text, number and date"};
    case roster_is_xlsx:
      return {exit_usage,
              "save it as CSV, or convert it with the package xlsx2csv:\n"
              "  xlsx2csv -f %Y-%m-%d " +
                  into_keygen(error)};
    case roster_is_ldif:
      return {exit_usage,
              "convert it to JSON with the package python3-ldap:\n"
              "  /usr/bin/python3 -c 'import json, ldif, sys; "
              "p = ldif.LDIFRecordList(sys.stdin.buffer); p.parse(); "
              "json.dump([dict(e, dn=d) for d, e in p.all_records], sys.stdout, "
              "default=lambda b: b.decode(errors=\"replace\"))' < " +
                  into_keygen(error)};

    case not_a_signing_key:
      return {exit_usage, "name a key that 'cpabe keygen --signing' made"};
    case signing_key_misplaced:
      return {exit_usage,
              "a signing key opens nothing, and needs no import; name it with 'cpabe encrypt "
              "--sign'"};
    case signing_key_unusable:
      return {exit_damaged, "the authority issues a new one with 'cpabe keygen --signing'"};
    case signature_missing:
      return {exit_damaged, "ask its sender for a copy made with 'cpabe encrypt --sign'"};
    case signature_forged:
      return {exit_damaged,
              "whoever can open a file can alter it, so get it from its signer again"};
    case signer_unwanted:
      return {exit_damaged,
              "check -P, and the signer that you ask for; else do not trust the file"};
    case signer_revoked:
      return {exit_damaged,
              "a thief can backdate a signature; if you know that the file is from before, add "
              "--allow-revoked-signer"};
    case signed_for_others:
      return {exit_failed, "it has been rewrapped since; its signer may not have meant it for you"};
    case signature_dropped:
      return {exit_failed, "add --sign FILE to sign the new contents"};
    case signing_needed:
      return {exit_failed, "add --sign FILE; you then vouch for all of its contents"};
    case salvage_unsigned:
      return {exit_usage, "leave out --salvage, or else --signed-by and --signer"};

    case encoding_needed:
      return {exit_usage,
              "name the file's encoding with --encoding, such as cp1252, cp1250, cp1251, gbk or "
              "cp932, or save the file as UTF-8"};
    case unknown_encoding:
      return {exit_usage, "'iconv -l' lists the names that --encoding takes"};

    case file_of_age:
      return {exit_usage, "for age's files use 'age -d -i', as in age-plugin-cpabe(1)"};
    case age_text_damaged:
      return {
          exit_damaged,
          "copy it again, or create it again with 'cpabe age-recipient' or 'cpabe age-identity'"};
    case identity_without_key:
      return {exit_usage,
              "use one from 'cpabe age-identity'; for 'age -j cpabe', set CPABE_KEY to such a "
              "path, since age starts its plugins in another directory"};
    case identity_as_recipient:
      return {exit_usage, "encrypt to a recipient from 'cpabe age-recipient'"};
    case identity_too_long:
      return {exit_usage, "add --by-path, or delegate a key with fewer attributes"};
    case identity_needs_file:
      return {exit_usage, "leave out --by-path, or name such a file"};
    case recipient_long:
      return {exit_failed, "give it with 'age -r', not in a file for 'age -R'"};
  }
  return {exit_failed};
}

}  // namespace

ExitCode exit_code_for(const Error& error) { return treatment_of(error).code; }

std::string hint_for(const Error& error) {
  const std::string &own = error.advice(), ours = treatment_of(error).hint;
  return own + (own.empty() || ours.empty() ? "" : own.ends_with('?') ? " " : "; ") + ours;
}

}  // namespace cpabe::cli
