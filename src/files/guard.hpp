// The files that a run must not overwrite or remove, even when it may replace others.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "platform/files.hpp"

namespace cpabe::ops {

// Once the keys and inputs are added, any thread may call it.
class Guard {
 public:
  // Each is a path, or "-" for standard input.
  void add_key(const std::string& path);  // also a policy, roster, rules or passphrase file
  void add_input(const std::string& path, const std::optional<io::Status>& status);
  void add_output(const io::FileId& written);

  bool is_input(const std::string& path) const;

  // Throws if `path` may not be written, and for an existing file unless `force` is set.
  // Returns the status of what is there. Given that again as `passed`, it does not read the file a
  // second time unless it has changed.
  std::optional<io::Status> check_output(const io::Path& path, bool force,
                                         const std::optional<io::Status>& passed = {}) const;
  // Why it must stay, or nothing.
  std::optional<std::string> reason_to_keep(const io::Path& path, const io::Status& status) const;

 private:
  enum class Role { key, input, output };

  std::optional<Role> role_of(const io::Status& status) const;
  void claim_if_standard_input(const std::string& path);

  mutable std::mutex mutex_;
  std::map<io::FileId, Role> roles_;
  bool input_stream_taken_ = false;
};

}  // namespace cpabe::ops
