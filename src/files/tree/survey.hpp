// Judges a tree's patterns by its files. A file that its pattern misses goes to a later rule, and
// one that an earlier pattern takes never reaches its own; either rule may be the wider.
#pragma once

#include "files/tree/trees.hpp"

namespace cpabe::ops {

// The tree is walked only when the files at hand leave a doubt, and then once.
class Survey {
 public:
  using MayBeWider = std::function<bool(const Rule& rule, const Rule& than)>;

  Survey(const Context& context, Trees& trees, const Tree& tree, MayBeWider may_be_wider);

  // Throws if the file matches a pattern that is first for no file.
  void check_file(const std::string& relative);
  // Throws if a new file under that rule may have been meant for a stricter one before it.
  void check_new_file(const Rule& rule);
  // Throws if any pattern is hidden. Returns a line for each that matches nothing.
  Strings check_all();

 private:
  struct Pattern {
    const Rule* rule;
    const Glob* glob;
    bool is_proven = false, is_first = false;
    const Rule* hidden_by = nullptr;
    std::string hidden_file = {};
  };

  // Returns the patterns that match the file, and are not yet known to be first for any.
  std::vector<Pattern*> see(const std::string& relative, bool is_directory = false);
  void prove(Pattern& pattern);
  void walk();
  void see_stored(const std::string& real_path, bool is_directory);
  void refuse_if_hidden(const Pattern& pattern);
  std::string line_of(const Pattern& pattern) const;

  const Context& context_;
  Trees& trees_;
  const Tree& tree_;
  MayBeWider may_be_wider_;
  std::string entry_;
  std::vector<Pattern> patterns_;
  std::size_t undecided_ = 0;
  bool has_walked_ = false;
};

}  // namespace cpabe::ops
