// A vault on disk. Its own path may lead through links, but no link inside it is followed.
#pragma once

#include <mutex>

#include <map>
#include "core/vault/storage.hpp"
#include "platform/files.hpp"

namespace cpabe::ops {

// Whether the directory has a revision.
bool is_vault(const os::Path& directory);
// The vault that is this directory, or has it as one of its folders. One that is yet to be made
// counts as the nearest that is there.
std::optional<std::string> vault_at(std::string directory);
// The vault that is this directory or any above it. The path is absolute and real.
std::optional<std::string> vault_above(std::string directory);
Error inside_vault(const std::string& vault);

class VaultDirectory final : public VaultStorage {
 public:
  explicit VaultDirectory(std::string path);

  const std::string& path() const { return path_; }

  Strings names_in(const std::string& folder) override;
  std::unique_ptr<io::Source> open(const std::string& file) override;
  std::string shown(const std::string& file = {}) const override;

  // Nothing if a folder on the way is missing. The result holds the last of them open.
  std::optional<os::Path> locate(const std::string& file) const;
  std::optional<os::Status> status_of(const std::string& file) const;

 private:
  std::string path_;
  std::shared_ptr<const os::Descriptor> top_;
  // The objects' folder is kept open once it has been found.
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const os::Descriptor> objects_;
  // The many objects of a batch share these.
  mutable std::map<std::string, std::weak_ptr<const os::Descriptor>> open_folders_;
};

}  // namespace cpabe::ops
