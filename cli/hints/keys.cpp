#include "cli/hints/table.hpp"

namespace cpabe::cli {

Hints hints_about_keys() {
  using enum Reason;
  return {
      {secret_as_argument,
       "name the key's file; or put the text in CPABE_KEY, or pass it as <(printf %s \"$KEY\")"},
      {not_a_secret_key, "name a key that 'cpabe keygen' made, or master.json"},
      {not_a_user_key, "the authority issues keys with 'cpabe keygen'"},
      {key_falls_short,
       "'cpabe inspect' shows the file's policy and the key's attributes; the authority can "
       "issue a new key"},
      {key_is_revoked, "only its authority can issue you a new key"},
      {key_has_expired, "get your renewed key from its authority"},
      {header_forged, "get the file again from its sender; 'cpabe inspect KEY' checks a key"},
      {junk_in_rows, "'cpabe rewrap' with this key makes the header anew"},
      {attribute_not_held, "'cpabe inspect KEY' lists its attributes"},
      {key_readable_by_others,
       "write the key with -o KEY, which makes a file that only you can read"},
      {no_key, "name one with -k KEY, set CPABE_KEY, or store one with 'cpabe import'"},
      {key_needs_import, "its owner opens it with 'cpabe import FILE'"},
      {not_a_request, "copy the whole line that 'cpabe request' prints"},
      {request_unknown,
       "import it where the request was made, or send the authority the line that 'cpabe "
       "request' prints here"},
      {request_shared, "each person makes their own with 'cpabe request'"},
      {request_missing,
       "name the column of requests with --request-column; add --protect to give keys "
       "without one a passphrase, or leave those rows out with --where"},
      {shares_needed, "name each with --share FILE"},
      {share_as_key, "name it, and enough of the others, with --share FILE each"},
      {shares_differ, "'cpabe inspect SHARE' shows a share's set and number"},
      {public_key_stale,
       "get the authority's newest public.json, which it makes with 'cpabe publish'; make a "
       "new recipient for age from it, if you use one"},
      {public_key_older, "get the newest public key; if this one is right, run: cpabe forget {$0}"},
      {authority_swapped,
       "ask the authority for its fingerprint, not by way of this file; then confirm it once, with "
       "--fingerprint FP"},
      {memory_damaged, "run 'cpabe forget {$0}', and then use the authority's newest public key"},
      {memory_ahead, "check the clock; if it is right, run: cpabe forget {$0}"},
      {insecure_authority, "for an experiment, add --insecure"},
      {not_a_fingerprint,
       "give the 64 hex digits that 'cpabe inspect' shows, or at least the first 32"},
      {fingerprint_differs,
       "check --fingerprint; if it is right, the key was swapped, so get it from the "
       "authority again"},
      {not_a_signing_key, "name a key that 'cpabe keygen --signing' made"},
      {signing_key_misplaced,
       "a signing key opens nothing, and needs no import; name it with 'cpabe encrypt "
       "--sign'"},
      {signature_missing, "ask its sender for a copy made with 'cpabe encrypt --sign'"},
      {signature_forged, "whoever can open a file can alter it, so get it from its signer again"},
      {signer_unwanted, "check -P, and the signer that you ask for; else do not trust the file"},
      {signer_revoked,
       +[](const Error& error) -> std::string {
         const bool is_own_key = !error.values().empty();
         if (is_own_key) return "the authority issues a new one with 'cpabe keygen --signing'";
         return "a thief can backdate a signature; if you know that the file is from before, add "
                "--allow-revoked-signer";
       }},
      {signed_for_others, "it has been rewrapped since; its signer may not have meant it for you"},
      {salvage_unsigned, "leave out --salvage, or else --signed-by and --signer"},
      {file_of_age, "for age's files use 'age -d -i', as in age-plugin-cpabe(1)"},
      {age_text_damaged,
       "copy it again, or create it again with 'cpabe age-recipient' or 'cpabe age-identity'"},
      {identity_without_key,
       "use one from 'cpabe age-identity'; for 'age -j cpabe', set CPABE_KEY to such a "
       "path, since age starts its plugins in another directory"},
      {identity_as_recipient, "encrypt to a recipient from 'cpabe age-recipient'"},
      {identity_too_long, "add --by-path, or delegate a key with fewer attributes"},
      {identity_needs_file, "leave out --by-path, or name such a file"},
      {recipient_long, "give it with 'age -r', not in a file for 'age -R'"},
  };
}

}  // namespace cpabe::cli
