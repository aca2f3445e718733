#include "cli/hints/table.hpp"

namespace cpabe::cli {
namespace {

// A single -p would replace every authority's policy.
std::string policy_for_each(const Error& error) {
  constexpr std::size_t longest = 2000;
  std::string options;
  for (const std::string& policy : error.values()) {
    options += " -p " + (policy.empty() ? "POLICY" : for_the_shell(policy));
  }
  return "give -p once for each -P, in their order" +
         (options.size() <= longest ? ":" + options
                                    : "; 'cpabe inspect' shows the present policies");
}

}  // namespace

Hints hints_about_files() {
  using enum Reason;
  return {
      {backend_unavailable, "or unset the variable"},
      {output_exists, "add --force to replace it, or choose another name"},
      {output_outdated, "add --force to replace what is out of date"},
      {output_needs_name, "name the output with -o"},
      {needs_whole_file, "leave out --rm and --update with --offset, --length and --salvage"},
      {input_is_directory, "add -r for each file in it, or pipe it through tar"},
      {binary_to_terminal, "name a file with -o, or pipe the output to a program"},
      {ciphertext_to_terminal, "name a file with -o, redirect the output, or add --armor"},
      {changed_meanwhile, "run this again"},
      {origin_unknown,
       "'cpabe decrypt -u' compares the two, and marks the input if they are the same; to "
       "replace the output all the same, give --force without --update"},
      {output_edited, "to replace it all the same, give --force without --update"},
      {payload_damaged,
       "restore it from a backup; 'cpabe decrypt --salvage' writes all that is intact"},
      {text_mode_damage,
       "copy the original again as binary; for e-mail, PowerShell's '>' or a Git text file, "
       "encrypt with --armor"},
      {not_a_ciphertext, "name a file that 'cpabe encrypt' made"},
      {policy_widened,
       "if you intend this, add --allow-wider; --dry-run shows such changes beforehand"},
      {authority_added,
       "if you intend this, add --allow-wider; --dry-run shows such changes beforehand"},
      {shut_out_keys_readmitted,
       "use the authority's newest public.json, and check the clock; after 'cpabe revoke "
       "--undo', run 'cpabe rewrap --force' first"},
      {dropping_refused, "add its public key with another -P; if you intend this, add --force"},
      {readmitting_refused,
       "use the authority's newest public.json, and check the clock; if you intend this, "
       "add --force"},
      {update_would_readmit,
       "use the authority's newest public.json, and check the clock; after 'cpabe revoke "
       "--undo', run 'cpabe rewrap --force' first"},
      {policy_needed, policy_for_each},
      {rules_untrusted,
       "check what it says; then make it yours and run 'chmod o-w' on it, or name it with "
       "--rules"},
      {no_rule, "give it a rule with a policy, or one with skip = true for -r to pass it"},
      {outside_rules, "give its policy with -p"},
      {not_of_rules, "leave out -P; to do without the rules, give both -P and -p"},
      {authorities_changed,
       "ask the authority for its fingerprint, not by way of this tree; then confirm it "
       "once, with 'cpabe status --fingerprint FP'"},
      {authorities_not_remembered,
       "set XDG_STATE_HOME to a directory that you can write, or give --fingerprint"},

      {widening_refused,
       "the file was moved or its rule has changed, so check who did that; if you intend "
       "this, add --allow-wider"},
      {rules_would_readmit,
       "use the authority's newest public.json, and check the clock; after 'cpabe revoke "
       "--undo', run 'cpabe rewrap -P PUBLIC --force' first"},
      {rules_would_drop,
       "add that authority's public key; if you intend to drop it, run 'cpabe rewrap "
       "--force' first"},
      {wider_than_rule,
       "anyone can plant such a file; 'cpabe rewrap' gives it its rule's access, and "
       "--allow-wider edits it as it is"},
      // values: the encrypted file, and the plaintext
      {newer_elsewhere,
       "compare them with: cpabe decrypt -c {$0} | diff - {$1}\n  then run decrypt -f to keep the "
       "first, or encrypt -f without -u to keep the second"},
      {encrypted_copy_gone,
       "it may be under a stricter rule now, so remove this plaintext; to encrypt it all "
       "the same, name it or add --allow-wider"},
      {sync_not_noted, "--update is less sure in this tree until XDG_STATE_HOME can be written"},
      {rules_not_used, "run this from inside that tree, or name its rules with --rules"},
      {edit_keeps_policy, "leave out -p, --armor and --pad; 'cpabe rewrap' changes a policy"},
      {no_private_place, "set XDG_RUNTIME_DIR to a directory outside the tree"},
      {merge_refused,
       "the file is as in HEAD, which in a rebase is upstream; read the other side with "
       "'git show :3:FILE | cpabe decrypt', give the file its rule's policy with 'cpabe "
       "rewrap', and bring the changes in with 'cpabe edit'"},
      // values: the file
      {merge_conflict, "resolve it with: cpabe edit {$0}"},
      {old_key_needed,
       "'cpabe decrypt' and 'cpabe rewrap' open it if -k names the file of one of its old "
       "keys; cpabe-classic(1) has the steps"},
      {old_key_misplaced,
       "old keys only open old files, and only when -k names them; to make new keys and "
       "move the files, cpabe-classic(1) has the steps"},
      {old_policy_untrusted, "give its new policy with -p or by a rule, and leave out --from"},
  };
}

}  // namespace cpabe::cli
