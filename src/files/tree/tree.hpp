// A directory with a file of rules, and where its encrypted files lie.
#pragma once

#include "files/tree/rules.hpp"
#include "platform/files.hpp"

namespace cpabe::ops {

// Paths that it takes are absolute and real. Those that it gives are from the working directory.
class Tree {
 public:
  // Rules that the user has named are trusted, whoever owns them.
  Tree(std::string rules_path, std::string working_directory, bool is_named);

  const Rules& rules() const { return rules_; }
  const std::string& rules_path() const { return rules_path_; }
  const std::string& real_root() const { return root_; }
  const std::optional<std::string>& real_output_directory() const { return output_; }
  std::string root() const { return shortened(root_); }
  Strings public_keys() const;

  // Why its rules may only refuse, and may choose nothing.
  const std::optional<Error>& distrust() const { return distrust_; }
  bool is_own_file(const os::Status& status) const {
    return std::ranges::count(own_files_, status.id) != 0;
  }
  bool has_in_output(const std::string& path) const {
    return output_ && os::path_below(*output_, path);
  }
  // Below the output directory, or else below the root.
  std::optional<std::string> relative_path(const std::string& path) const;

  // Both take a plaintext's path below the root.
  std::string plaintext_path(const std::string& relative) const;
  std::string encrypted_path(const std::string& relative) const;
  std::string shortened(const std::string& path) const;

 private:
  std::string rules_path_, working_directory_, root_;
  Rules rules_;
  std::optional<std::string> output_;
  std::optional<Error> distrust_;
  std::vector<os::FileId> own_files_;  // the rules and the public keys
};

}  // namespace cpabe::ops
