// A directory with a file of rules: which rule each file gets, and where its encrypted copy lies.
#pragma once

#include <map>
#include <mutex>

#include "files/batch.hpp"
#include "files/tree/rules.hpp"

namespace cpabe::ops {

// Searches from that directory upwards. Both paths are absolute, with links resolved.
std::optional<std::string> nearest_directory_with_rules(std::string real_directory);
// The nearest file of rules, from that directory upwards. It throws for one that another user could
// have written, rather than go on to the next.
std::optional<std::string> find_rules(const std::string& directory);

// Any thread may call it. Paths that it takes or gives are relative to the working directory.
class Tree {
 public:
  explicit Tree(const std::string& rules_path);

  const Rules& rules() const { return rules_; }
  const std::string& rules_path() const { return rules_path_; }
  const std::string& real_root() const { return root_; }  // absolute, and through any links
  std::string root() const { return from_working_directory(root_); }
  Strings public_keys() const;

  enum class Side { plaintext, encrypted };

  struct Place {
    std::string relative;  // the plaintext's path below the root
    const Rule* rule;      // null if none matches
  };

  // Nothing for a file outside the tree. Throws if it is in doubt which rule is meant: where a link
  // leads to another rule's path, or a directory on the way has rules of its own.
  std::optional<Place> place_of(const Input& file, Side side) const;
  // The same, but it also throws unless a rule gives the file a policy.
  Place require_policy(const Input& file, Side side) const;

  std::string plaintext_path(const Place& place) const;
  std::string encrypted_path(const Place& place) const;
  bool has_output_directory() const { return output_.has_value(); }
  bool is_in_output_directory(const Input& file) const;

  // Whether a walk leaves this file or directory out.
  bool passes_over(const Context& context, const Input& found) const;
  // The same paths, and the part of the output directory that each directory among them has.
  Strings with_encrypted_side(const Strings& paths) const;

  // Absolute, and through any links but the last name.
  std::string real_path(const Input& file) const { return forms_of(file)[0]; }

 private:
  Strings forms_of(const Input& file) const;
  Strings forms_of(const std::string& path, bool is_directory) const;
  std::optional<std::string> relative_path(const std::string& absolute, Side side) const;
  bool has_own_rules(const std::string& relative_directory) const;
  bool passes_over_directory(const Context& context, const Input& found) const;
  std::string from_working_directory(const std::string& absolute) const;

  std::string rules_path_, working_directory_, root_;
  Rules rules_;
  std::optional<std::string> output_;  // absolute
  std::vector<os::FileId> own_files_;  // the rules and the public keys

  mutable std::mutex mutex_;
  mutable std::map<std::string, Strings> forms_of_roots_;
  mutable std::map<std::string, bool> own_rules_;
};

}  // namespace cpabe::ops
