// Whom each file of a run is encrypted to: the same recipients for all, or those of its rule.
#pragma once

#include "core/recipients.hpp"
#include "files/public_keys.hpp"
#include "files/tree/tree.hpp"

namespace cpabe::ops {

struct AudienceRequest {
  // With rules, all of it may be empty. Its public keys must then be of the rules' authorities, and
  // count where they are stricter. Its policies take the place of the rules'. Its fingerprints
  // confirm a change of authorities.
  RecipientRequest recipients;
  std::optional<std::string> rules = {};            // their path
  std::optional<std::string> state_directory = {};  // where this user's cpabe remembers things
  bool dry_run = false;
};

// Any thread may call it.
class Audience {
 public:
  Audience(const Context& context, Guard& guard, const AudienceRequest& request);

  // With the request's policies, if it has any.
  const Recipients& recipients() const { return recipients_; }
  // Null without rules.
  const Tree* tree() const { return tree_.get(); }
  // Whether the policies come from rules, which are held to more than those that a person types.
  bool is_by_rules() const { return !by_rule_.empty(); }
  bool is_first_use() const { return is_first_use_; }
  // Whether the rules or a public key have changed since they were read.
  bool has_changed() const;

  struct Choice {
    const Recipients& recipients;
    const Rule* rule;  // which may be null unless the policies come from rules
  };
  Choice for_file(const Input& file, Tree::Side side) const;

  PassesOver passes_over(const Context& context) const;

 private:
  void watch(const std::string& path);
  void load_rules(const Context& context, Guard& guard, const AudienceRequest& request);

  std::vector<std::pair<std::string, os::Status>> sources_;
  std::unique_ptr<const Tree> tree_;
  Recipients recipients_;
  std::map<const Rule*, Recipients> by_rule_;
  bool is_first_use_ = false;
};

}  // namespace cpabe::ops
