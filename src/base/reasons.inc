// Each reason, its exit code, and what the C interface calls it. A warning has that code where it is
// made an error. The command line has its hints in cli/hints/.

// These four serve wherever a front end has nothing more particular to say.
CPABE_REASON(system, failed, OTHER)  // the system failed or refused
CPABE_REASON(invalid, usage, OTHER)  // a bad request, policy, attribute or roster, or the wrong kind of file
CPABE_REASON(denied, denied, OTHER)  // the key does not open the file
CPABE_REASON(damaged, damaged, OTHER)  // or forged, past a limit, or of a later version

CPABE_REASON(backend_unavailable, failed, OTHER)
CPABE_REASON(bad_argument, usage, ARGUMENT)  // of a function of the C library
CPABE_REASON(record_too_large, usage, TOO_LARGE)

// Files
CPABE_REASON(output_exists, failed, OTHER)
CPABE_REASON(output_outdated, failed, OTHER)
CPABE_REASON(output_needs_name, usage, OTHER)
CPABE_REASON(needs_whole_file, usage, OTHER)
CPABE_REASON(input_is_directory, usage, OTHER)
CPABE_REASON(binary_to_terminal, usage, OTHER)
CPABE_REASON(ciphertext_to_terminal, usage, OTHER)
CPABE_REASON(changed_meanwhile, failed, OTHER)
CPABE_REASON(skipped_in_walk, failed, OTHER)
CPABE_REASON(input_kept, failed, OTHER)
CPABE_REASON(other_hard_link, failed, OTHER)
CPABE_REASON(metadata_lost, failed, OTHER)
CPABE_REASON(origin_unknown, failed, OTHER)
CPABE_REASON(output_edited, failed, OTHER)
CPABE_REASON(offset_past_end, failed, OTHER)
CPABE_REASON(payload_damaged, damaged, OTHER)
CPABE_REASON(text_mode_damage, damaged, OTHER)
CPABE_REASON(not_a_ciphertext, usage, OTHER)

// Keys and passphrases
CPABE_REASON(secret_as_argument, usage, OTHER)
CPABE_REASON(not_a_secret_key, usage, OTHER)
CPABE_REASON(not_a_user_key, usage, OTHER)
CPABE_REASON(key_falls_short, denied, OTHER)
CPABE_REASON(header_forged, damaged, OTHER)
CPABE_REASON(attribute_not_held, usage, OTHER)
CPABE_REASON(key_readable_by_others, failed, OTHER)
CPABE_REASON(passphrase_wrong, failed, PASSPHRASE)  // or not given

// The keyring, requests and shares
CPABE_REASON(no_key, usage, OTHER)
CPABE_REASON(key_needs_import, usage, OTHER)
CPABE_REASON(not_a_request, usage, OTHER)
CPABE_REASON(request_unknown, denied, OTHER)
CPABE_REASON(request_shared, usage, OTHER)
CPABE_REASON(request_missing, usage, OTHER)
CPABE_REASON(key_no_longer_sealed, failed, OTHER)
CPABE_REASON(shares_needed, denied, OTHER)
CPABE_REASON(share_as_key, usage, OTHER)
CPABE_REASON(shares_differ, damaged, OTHER)

// Public keys
CPABE_REASON(public_key_stale, damaged, STALE_PUBLIC_KEY)
CPABE_REASON(public_key_going_stale, failed, OTHER)
CPABE_REASON(public_key_older, damaged, STALE_PUBLIC_KEY)
CPABE_REASON(authority_swapped, damaged, FINGERPRINT)
CPABE_REASON(memory_damaged, damaged, OTHER)
CPABE_REASON(memory_ahead, damaged, STALE_PUBLIC_KEY)
CPABE_REASON(insecure_authority, usage, OTHER)
CPABE_REASON(not_a_fingerprint, usage, OTHER)
CPABE_REASON(fingerprint_differs, damaged, FINGERPRINT)

// Replacing an encrypted file
CPABE_REASON(policy_widened, failed, OTHER)
CPABE_REASON(authority_added, failed, OTHER)
CPABE_REASON(authority_dropped, failed, OTHER)
CPABE_REASON(shut_out_keys_readmitted, failed, OTHER)
CPABE_REASON(dropping_refused, failed, ACCESS_CHANGE)
CPABE_REASON(readmitting_refused, failed, ACCESS_CHANGE)
CPABE_REASON(update_would_readmit, failed, OTHER)
CPABE_REASON(access_unknown, failed, OTHER)
CPABE_REASON(policy_needed, usage, OTHER)

// Rules for a tree, editing and merging
CPABE_REASON(rules_untrusted, failed, OTHER)
CPABE_REASON(no_rule, usage, OTHER)
CPABE_REASON(outside_rules, usage, OTHER)
CPABE_REASON(not_of_rules, usage, OTHER)
CPABE_REASON(authorities_changed, damaged, OTHER)
CPABE_REASON(authorities_not_remembered, failed, OTHER)
CPABE_REASON(widening_refused, failed, ACCESS_CHANGE)
CPABE_REASON(rules_would_readmit, failed, OTHER)
CPABE_REASON(rules_would_drop, failed, OTHER)
CPABE_REASON(wider_than_rule, failed, OTHER)
CPABE_REASON(newer_elsewhere, failed, OTHER)
CPABE_REASON(encrypted_copy_gone, failed, OTHER)
CPABE_REASON(sync_not_noted, failed, OTHER)
CPABE_REASON(rules_not_used, failed, OTHER)
CPABE_REASON(edit_keeps_policy, usage, OTHER)
CPABE_REASON(no_private_place, failed, OTHER)
CPABE_REASON(merge_refused, failed, OTHER)
CPABE_REASON(merge_conflict, failed, OTHER)

// Policies and attributes
CPABE_REASON(doubtful_policy, usage, DOUBTFUL)
CPABE_REASON(doubtful_attribute, usage, DOUBTFUL)
CPABE_REASON(dash_as_policy, usage, OTHER)
CPABE_REASON(expires_as_attribute, usage, OTHER)
CPABE_REASON(not_declared, usage, NOT_DECLARED)
CPABE_REASON(no_such_declaration, usage, OTHER)
CPABE_REASON(not_negatable, usage, OTHER)
CPABE_REASON(values_needed, usage, OTHER)
CPABE_REASON(look_alike_declared, usage, DOUBTFUL)
CPABE_REASON(look_alike_barred, usage, DOUBTFUL)
CPABE_REASON(keys_contradict, usage, OTHER)
CPABE_REASON(undo_contradicts, usage, OTHER)

// The scheme joint
CPABE_REASON(label_needed, usage, OTHER)
CPABE_REASON(label_not_wanted, usage, OTHER)
CPABE_REASON(person_needed, usage, OTHER)
CPABE_REASON(person_not_wanted, usage, OTHER)

// The authority
CPABE_REASON(not_an_authority, usage, OTHER)
CPABE_REASON(master_key_missing, failed, OTHER)
CPABE_REASON(public_key_missing, failed, OTHER)
CPABE_REASON(public_key_unusable, damaged, OTHER)
CPABE_REASON(ledger_missing, failed, OTHER)
CPABE_REASON(not_a_ledger, usage, OTHER)
CPABE_REASON(ledger_disagrees, failed, OTHER)
CPABE_REASON(ledger_not_kept, failed, OTHER)
CPABE_REASON(clock_leap, failed, OTHER)
CPABE_REASON(clock_behind, failed, OTHER)
CPABE_REASON(serial_too_low, usage, OTHER)
CPABE_REASON(no_such_name, usage, OTHER)
CPABE_REASON(doubtful_serial, failed, OTHER)
CPABE_REASON(nothing_to_replace, failed, OTHER)
CPABE_REASON(end_dropped, failed, OTHER)
CPABE_REASON(signer_left, failed, OTHER)
CPABE_REASON(revocations_costly, failed, OTHER)
CPABE_REASON(last_day_removed, failed, OTHER)
CPABE_REASON(weak_curve, failed, OTHER)
CPABE_REASON(insecure_curve, usage, OTHER)
CPABE_REASON(other_authority, failed, OTHER)

// The signed ledger, and renewal
CPABE_REASON(ledger_altered, damaged, OTHER)
CPABE_REASON(ledger_unsigned, failed, OTHER)
CPABE_REASON(ledger_lines_missing, damaged, OTHER)
CPABE_REASON(lost_lines_refused, damaged, OTHER)
CPABE_REASON(request_barred, failed, OTHER)
CPABE_REASON(key_not_renewed, failed, OTHER)
CPABE_REASON(key_unconfirmed, failed, OTHER)
CPABE_REASON(key_form_needed, usage, OTHER)
CPABE_REASON(key_never_expires, usage, OTHER)
CPABE_REASON(key_outlives_lifetime, failed, OTHER)
CPABE_REASON(clock_doubted, failed, OTHER)

// Rosters
CPABE_REASON(doubtful_roster, usage, OTHER)
CPABE_REASON(revoked_by_hand, usage, OTHER)
CPABE_REASON(date_order_needed, usage, OTHER)
CPABE_REASON(name_column_needed, usage, OTHER)
CPABE_REASON(columns_needed, usage, OTHER)
CPABE_REASON(mass_revocation, failed, OTHER)
CPABE_REASON(not_a_passphrase_list, failed, OTHER)
CPABE_REASON(rows_needed, usage, OTHER)
CPABE_REASON(name_missing, usage, OTHER)
CPABE_REASON(names_repeated, usage, OTHER)
CPABE_REASON(accounts_disabled, usage, OTHER)
CPABE_REASON(split_needed, usage, OTHER)
CPABE_REASON(extract_needed, usage, OTHER)
CPABE_REASON(type_needed, usage, OTHER)
CPABE_REASON(roster_is_xlsx, usage, OTHER)
CPABE_REASON(roster_is_ldif, usage, OTHER)

// Signatures
CPABE_REASON(not_a_signing_key, usage, OTHER)
CPABE_REASON(signing_key_misplaced, usage, OTHER)
CPABE_REASON(signing_key_unusable, damaged, OTHER)
CPABE_REASON(signature_missing, damaged, SIGNER)
CPABE_REASON(signature_forged, damaged, SIGNER)
CPABE_REASON(signer_unwanted, damaged, SIGNER)
CPABE_REASON(signer_revoked, damaged, SIGNER)
CPABE_REASON(signed_for_others, failed, SIGNED_FOR_OTHERS)
CPABE_REASON(signature_dropped, failed, OTHER)
CPABE_REASON(signing_needed, failed, OTHER)
CPABE_REASON(salvage_unsigned, usage, OTHER)

// The files of Bethencourt's toolkit
CPABE_REASON(old_key_needed, usage, OTHER)
CPABE_REASON(old_key_misplaced, usage, OTHER)
CPABE_REASON(old_policy_untrusted, usage, OTHER)

// Text files
CPABE_REASON(encoding_needed, usage, OTHER)
CPABE_REASON(unknown_encoding, usage, OTHER)
CPABE_REASON(variable_decides_what_runs, usage, OTHER)

// age
CPABE_REASON(file_of_age, usage, OTHER)
CPABE_REASON(age_text_damaged, damaged, OTHER)
CPABE_REASON(identity_without_key, usage, OTHER)
CPABE_REASON(identity_as_recipient, usage, OTHER)
CPABE_REASON(identity_too_long, usage, OTHER)
CPABE_REASON(identity_needs_file, usage, OTHER)
CPABE_REASON(recipient_long, failed, OTHER)
