// Why something failed or deserves a warning, in a form that a program can act on.
//
// The command line turns each into an exit code and a hint, in cli/ui/hints.cpp.
#pragma once

namespace cpabe {

enum class Reason {
  // These four serve wherever a front end has nothing more particular to say.
  system,   // the system failed or refused
  invalid,  // a bad request, policy, attribute or roster, or the wrong kind of file
  denied,   // the key does not open the file
  damaged,  // or forged, past a limit, or of a later version

  backend_unavailable,
  bad_argument,  // of a function of the C library
  record_too_large,

  // Files
  output_exists,
  output_outdated,
  output_needs_name,
  needs_whole_file,
  input_is_directory,
  binary_to_terminal,
  ciphertext_to_terminal,
  changed_meanwhile,
  skipped_in_walk,
  input_kept,
  other_hard_link,
  metadata_lost,
  origin_unknown,
  output_edited,
  offset_past_end,
  payload_damaged,
  text_mode_damage,
  not_a_ciphertext,

  // Keys and passphrases
  secret_as_argument,
  not_a_secret_key,
  not_a_user_key,
  key_falls_short,
  header_forged,
  attribute_not_held,
  key_readable_by_others,
  passphrase_wrong,  // or not given

  // The keyring, requests and shares
  no_key,
  key_needs_import,
  not_a_request,
  request_unknown,
  request_shared,
  request_missing,
  key_no_longer_sealed,
  shares_needed,
  share_as_key,
  shares_differ,

  // Public keys
  public_key_stale,
  public_key_going_stale,
  public_keys_differ,
  not_a_fingerprint,
  fingerprint_differs,

  // Replacing an encrypted file
  policy_widened,
  authority_added,
  authority_dropped,
  shut_out_keys_readmitted,
  dropping_refused,
  readmitting_refused,
  update_would_readmit,
  access_unknown,
  policy_needed,

  // Rules for a tree, editing and merging
  rules_untrusted,
  no_rule,
  outside_rules,
  not_of_rules,
  authorities_changed,
  authorities_not_remembered,
  public_key_older,
  widening_refused,
  rules_would_readmit,
  rules_would_drop,
  wider_than_rule,
  newer_elsewhere,  // values: the encrypted file, and the plaintext
  encrypted_copy_gone,
  sync_not_noted,
  rules_not_used,
  edit_keeps_policy,
  no_private_place,
  merge_refused,
  merge_conflict,  // values: the file

  // Policies and attributes
  doubtful_policy,
  doubtful_attribute,
  dash_as_policy,
  expires_as_attribute,
  not_declared,
  no_such_declaration,
  not_negatable,  // values: the name
  values_needed,  // values: the name
  keys_contradict,
  undo_contradicts,

  // The scheme joint
  label_needed,
  label_not_wanted,
  person_needed,
  person_not_wanted,

  // The authority
  not_an_authority,
  master_key_missing,
  public_key_missing,
  public_key_unusable,
  ledger_missing,
  not_a_ledger,
  ledger_disagrees,
  ledger_not_kept,
  clock_leap,
  clock_behind,
  serial_too_low,
  no_such_name,
  doubtful_serial,
  nothing_to_replace,
  end_dropped,
  signer_left,
  revocations_costly,
  last_day_removed,
  weak_curve,
  insecure_curve,
  other_authority,

  // The signed ledger, and renewal
  ledger_altered,
  ledger_unsigned,
  ledger_lines_missing,
  lost_lines_refused,
  request_barred,
  key_not_renewed,
  key_unconfirmed,
  key_form_needed,
  key_never_expires,
  key_outlives_lifetime,
  clock_doubted,

  // Rosters
  doubtful_roster,
  revoked_by_hand,
  date_order_needed,
  name_column_needed,
  columns_needed,
  mass_revocation,
  not_a_passphrase_list,
  rows_needed,
  name_missing,
  names_repeated,
  accounts_disabled,  // values: the column, and the value that marks them
  split_needed,       // values: the column, and the separators to suggest
  extract_needed,     // values: the column
  type_needed,        // values: the column, and the type to suggest
  roster_is_xlsx,     // values: its path
  roster_is_ldif,     // values: its path

  // Signatures
  not_a_signing_key,
  signing_key_misplaced,
  signing_key_unusable,
  signature_missing,
  signature_forged,
  signer_unwanted,
  signer_revoked,
  signed_for_others,
  signature_dropped,
  signing_needed,
  salvage_unsigned,

  // The files of Bethencourt's toolkit
  old_key_needed,
  old_key_misplaced,
  old_policy_untrusted,

  // Text files
  encoding_needed,
  unknown_encoding,

  // age
  file_of_age,
  age_text_damaged,
  identity_without_key,
  identity_as_recipient,
  identity_too_long,
  identity_needs_file,
  recipient_long,
};

}  // namespace cpabe
