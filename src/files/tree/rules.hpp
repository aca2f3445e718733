// What a file of rules says: the public keys of a tree, and a policy for each of its paths.
#pragma once

#include "base/bytes.hpp"
#include "core/control_files.hpp"
#include "core/glob.hpp"
#include "core/policy_text.hpp"

namespace cpabe::ops {

inline constexpr std::size_t max_rules_bytes = 1 << 20, max_rule_paths = 2000;

struct Rule {
  std::size_t line = 0;
  std::vector<Glob> paths = {};
  bool skip = false;
  std::vector<PolicyText> policies = {};  // one for all the public keys, or one for each
  bool armor = false;
  std::optional<int> compression_level = {};
  bool pad = false;
  bool optional = false;  // its patterns may match nothing yet
};

struct Rules {
  Strings public_keys, fingerprints;
  std::optional<std::string> output_directory;
  std::vector<Rule> list;

  // From a file's bytes. An error names the line, after `name`. The policies are not parsed yet,
  // because that depends on the authority.
  static Rules read(ByteView bytes, const std::string& name);

  // The first that matches the path of a plaintext below the rules' directory, or null.
  const Rule* find(std::span<const std::string> names, bool is_directory = false) const;
  // That rule and, if the file is named as an editor's backup, those of what it may be a backup of,
  // in the order of the list. The first is the file's own, and it must be no wider than the others.
  std::vector<const Rule*> find_all(std::string_view relative) const;
  // True only if every file that could lie below this directory is skipped.
  bool skips_directory(std::string_view relative) const;
};

}  // namespace cpabe::ops
