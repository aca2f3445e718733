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
      {already_encrypted,
       "'cpabe rewrap' changes its policy; to encrypt it once more, pass it on standard input"},
      {secret_in_walk,
       "move it elsewhere, or give it a rule with skip = true; to encrypt it all the same, name it "
       "too"},
      {no_public_key, "name one with -P PUBLIC, or set CPABE_PUBLIC_KEY"},
      {no_policy, "give one with -p, as in -p 'legal or finance', or with --policy-file"},
      {payload_damaged,
       "restore it from a backup; 'cpabe decrypt --salvage' writes all that is intact"},
      {text_mode_damage,
       "copy the original again as binary; for e-mail, PowerShell's '>' or a Git text file, "
       "encrypt with --armor"},
      {not_a_ciphertext, "name a file that 'cpabe encrypt' made"},
      {widening_refused, "if you intend this, add --allow-wider"},
      {dropping_refused,
       "keep it with another -P, or with --sign FILE, --pad or --context; if you intend this, add "
       "--allow-drop"},
      {widening_and_dropping_refused, "if you intend this, add --allow-wider --allow-drop"},
      {readmitting_refused,
       "use the authority's newest public.json, and check the clock; if you intend this, run "
       "'cpabe rewrap --allow-readmit' on it"},
      {padding_needs_signer, "decrypt it, and encrypt it again with -f --sign FILE"},
      {other_name_stays_open,
       "remove the other links; to leave them as they are, first run: cp -p {$0} {$0.new} && mv "
       "{$0.new} {$0}"},
      {output_is_link, "name that file with -o; to leave it as it is, first run: rm {$0}"},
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
      {no_rules, "write one as cpabe-rules(5) shows, or name the rules with --rules"},
      {pattern_unproven,
       "if it is for files that are yet to come, add optional = true to its rule"},
      {directory_unproven,
       "if it is right, add optional = true to its rule, or run: mkdir -p {$0}"},
      {wider_than_rule,
       "anyone can plant such a file, and 'cpabe rewrap' gives it its rule's access; for a new "
       "file, choose a stricter policy or another path; if you intend this, add --allow-wider"},
      // values of both: the encrypted file, and the plaintext
      {plaintext_behind, "bring the plaintext up to date with: cpabe decrypt -uf {$0} -o {$1}"},
      {sides_differ,
       "compare them with: cpabe decrypt -c {$0} | diff - {$1}\n  then run decrypt -f to keep the "
       "first, or encrypt -f to keep the second, without -u"},
      {encrypted_copy_gone,
       "if you find it under a stricter rule, move this plaintext beside it; to encrypt it here "
       "all "
       "the same, name it or add --allow-wider"},
      {copies_differ, "decrypt both to compare them; to replace it, run: cp {$1} {$0}"},
      {copy_left_behind, "its contents are encrypted at the new place, so run: rm {$0}"},
      {plaintext_in_output, "write it among the plaintexts, or outside the tree"},
      {plaintext_tracked, "first take it out of Git's index, with: git rm --cached {$0}"},
      {plaintext_not_encrypted, "encrypt that first, with: cpabe encrypt --rm {$0}"},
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
