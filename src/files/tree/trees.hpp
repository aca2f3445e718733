// Finds the tree that each file of a run lies in, and the rule that it gets there.
#pragma once

#include <map>
#include <mutex>

#include "files/batch.hpp"
#include "files/tree/tree.hpp"

namespace cpabe::ops {

enum class Side { plaintext, encrypted };

struct Place {
  const Tree* tree;
  std::string relative;            // the plaintext's path below the root
  std::vector<const Rule*> rules;  // as Rules::find_all gives them
  bool in_output;                  // it lies in the output directory

  const Rule* rule() const { return rules.empty() ? nullptr : rules[0]; }
  // Throws unless a rule gives the file a policy.
  const Rule& require_policy() const;
};

// A file's tree is that of the nearest rules above it. Rules inside an output directory do not
// count, since storage can plant them. Any thread may call it.
class Trees {
 public:
  // Rules that are named take the place of any others in their directory, and of the working tree.
  explicit Trees(std::optional<std::string> named_rules = {})
      : named_rules_(std::move(named_rules)) {}

  // Each of these throws for rules that cannot be read.
  const Tree* working();  // that of the working directory, or null
  // Links can give a file several, and the first is where its name really is.
  std::vector<Place> places_of(const Input& file, Side side);
  // It also throws if those have different rules.
  std::optional<Place> place_of(const Input& file, Side side);
  std::vector<const Tree*> all_found();  // so far
  // The same paths, and the part of an output directory that each directory among them has.
  Strings with_encrypted_side(const Strings& paths);

  std::optional<std::string> root_above(const std::string& real_path);
  // Absolute, and through any links but the last name.
  std::string real_path(const Input& file);
  // Whether a walk under rules leaves this file or directory out.
  bool passes_over(const Input& found);
  // Whether it is the file of rules above it, or one of their public keys.
  bool is_part_of_rules(const Input& file);

 private:
  struct Found {
    std::string root;
    std::optional<Tree> tree = {};
    std::optional<Error> fault = {};  // if there is no tree

    const Tree& require() const { return tree ? *tree : throw Error(fault.value()); }
  };

  void start();
  const Found* load(const std::string& root, const std::string& rules_path, bool is_named);
  const Found* nearest(const std::string& real_directory);
  const Found* found_in(const std::string& real_directory);
  const Strings& forms_of_directory(const std::string& path);
  Strings forms_of(const Input& file);

  std::recursive_mutex mutex_;
  std::optional<std::string> named_rules_;
  std::string working_directory_;
  std::map<std::string, Found> by_root_;
  std::map<std::string, const Found*> by_directory_;
  const Found* working_ = nullptr;
  // The trees that the user has pointed to. Only these may have an output directory outside them.
  std::vector<const Found*> chosen_;
  std::map<std::string, Strings> forms_;
};

Error no_rules_here();

}  // namespace cpabe::ops
