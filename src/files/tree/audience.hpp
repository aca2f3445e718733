// Whom each file of a run is encrypted to: the recipients that are given, or those of its rule.
#pragma once

#include "core/encryption.hpp"
#include "files/public_keys.hpp"
#include "files/tree/survey.hpp"

namespace cpabe::ops {

struct AudienceRequest {
  // With both public keys and policies, and no rules named, rules only guard the outputs. Otherwise
  // a file in a tree gets its rule. The public keys must then be of that tree's authorities, and
  // count where they are stricter; the policies take the place of the rule's.
  RecipientRequest recipients;
  bool is_default_key = false;            // the user has not named it, so a tree's own may differ
  std::optional<std::string> rules = {};  // their path
  bool needs_policy = true;               // if not, a file outside every tree keeps its own
  bool allow_wider = false;               // than the rule of an output's path
};

// Any thread may call it.
class Audience {
 public:
  Audience(const Context& context, Guard& guard, AudienceRequest request);

  Trees& trees() { return trees_; }
  bool follows_rules() const { return follows_rules_; }
  PassesOver passes_over();
  // Throws, once, what would otherwise fail each of these files for want of recipients.
  void prepare(const Strings& paths, Side side);

  struct Choice {
    const Recipients& recipients;
    std::optional<Place> place = {};
    bool by_rule = false;  // the policies are those of the place's rule

    const Rule* rule() const { return by_rule ? place.value().rule() : nullptr; }
    // With the armor, compression and padding of its rule, if it has one.
    EncryptOptions form(EncryptOptions given) const;
  };
  Choice for_file(const Input& file, Side side);
  // A stream has no path. It gets the rule of the file that it becomes, if that is in the working
  // tree: rules that are found only above an output may have been planted.
  Choice for_stream(const Input& output);
  // For a file that keeps its policies, and so needs no rule.
  Choice for_own_policies(const Input& file);

  // The same choice, but as strict as the public keys of the tree that it is written to.
  Choice toward(const Input& output, const Choice& choice);
  // For an encrypted file that is copied as it is. Throws if it lacks a revocation that a new file
  // of its authorities would have.
  void check_revocations(const Input& file, const Input& output,
                         std::span<const format::Stanza> access);

  // Throws if the rule of that path is stricter than the file that is to be written there.
  // `chosen` is the rule that gave it that access, if one did.
  void check_destination(const Input& output, std::span<const format::Stanza> access,
                         const Rule* chosen = nullptr);
  // Throws if a pattern that may have been meant for a new file matches nothing.
  void check_new_file(const Choice& choice);
  // Throws if a pattern is hidden, and notes those that match nothing.
  void check_patterns(const Tree& tree);
  // What a file under the rule would be encrypted to, for comparing.
  const std::vector<format::Stanza>& access_of(const Tree& tree, const Rule& rule);

 private:
  struct OfTree {
    Recipients recipients;  // with the request's policies, if it has any
    std::map<const Rule*, Recipients> by_rule = {};
    std::optional<Survey> survey = {};
    std::optional<Error> fault = {};
    bool has_checked_patterns = false;
  };

  bool has_policy() const { return !request_.recipients.policies.empty(); }
  const Recipients& given();
  const Recipients& outside_trees(const Input& file);
  const Recipients& public_keys_of(const Tree& tree);
  OfTree& of_tree(const Tree& tree);
  void load(const Tree& tree, OfTree& loaded);

  const Context& context_;
  Guard& guard_;
  AudienceRequest request_;
  bool follows_rules_;
  Trees trees_;
  std::recursive_mutex mutex_;
  std::optional<Recipients> given_;
  std::map<const Tree*, OfTree> of_trees_;
  std::map<const Tree*, Recipients> compared_;
  std::map<std::pair<const Recipients*, const Tree*>, Recipients> tightened_;
  std::map<const Rule*, std::vector<format::Stanza>> access_of_rules_;
  std::map<std::pair<const Rule*, const Rule*>, bool> wider_;
};

}  // namespace cpabe::ops
