// The files that a run must not overwrite or remove, even when it may replace others.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "files/io/input_file.hpp"
#include "platform/files.hpp"

namespace cpabe::ops {

// Any thread may call it.
class Guard {
 public:
  // Each is a path, or "-" for standard input.
  void add_key(const std::string& path);  // also a policy, roster, rules or passphrase file
  void add_input(const std::string& path, const std::optional<os::Status>& status);
  void add_output(const std::string& path, const os::Status& status);

  // For a run that checks for vaults itself.
  void allow_outputs_in_vaults() { guards_vaults_ = false; }

  bool is_input(const std::string& path) const;

  // Throws if `path` may not be written, and for an existing file unless `force` is set.
  // Returns the status of what is there. Given that again as `passed`, it does not read the file a
  // second time unless it has changed. `original` is the encrypted file of which the output is a
  // copy or a rewrap, if it is one: nothing else may replace a data key or a vault's part.
  std::optional<os::Status> check_output(const os::Path& path, bool force,
                                         const std::optional<os::Status>& passed = {},
                                         const io::InputFile* original = nullptr) const;
  // Why it must stay, or nothing.
  std::optional<std::string> reason_to_keep(const os::Path& path, const os::Status& status) const;

 private:
  enum class Role { key, input, output };

  void add(Role role, const std::string& path, const std::optional<os::Status>& status);
  std::optional<Role> role_of(const os::Status& status) const;

  std::optional<std::string> vault_with(const os::Path& file) const;

  mutable std::mutex mutex_;
  std::map<os::FileId, std::pair<Role, std::string>> roles_;
  mutable std::map<std::string, std::optional<std::string>> vault_by_directory_;
  bool input_stream_taken_ = false, guards_vaults_ = true;
};

}  // namespace cpabe::ops
