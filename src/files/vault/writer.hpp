// Changes a vault in the one order that is safe: objects, parts, the revision, and only then any
// removal. No file is ever written again.
#pragma once

#include <set>

#include "base/context.hpp"
#include "core/vault/history.hpp"
#include "files/io/output_file.hpp"
#include "files/vault/directory.hpp"

namespace cpabe::ops {

// Nothing uses an object until a revision does, so it may get its name before it is synced. The
// disk then writes its inode once, and not twice.
class NewObject final : public io::Sink {
 public:
  explicit NewObject(const os::Path& path) : path_(path.text()), file_(path, false) {}

  void write(ByteView bytes) override {
    file_.write(bytes);
    size_ += bytes.size();
  }
  std::uint64_t size() const { return size_; }
  void take_name();
  static std::size_t most_at_once();  // that may be open
  // Returns each one's failure, if it has one.
  static std::vector<std::optional<Error>> sync_each(std::span<const NewObject* const> objects);

 private:
  std::string path_;
  os::NewFile file_;
  std::uint64_t size_ = 0;
};

// It keeps every other writer on this machine out. What it has written and no revision lists goes
// when it ends.
class VaultWriter {
 public:
  VaultWriter(const Context& context, VaultDirectory& vault);
  VaultWriter(const VaultWriter&) = delete;
  ~VaultWriter();

  // As it was when the lock was taken, or at the last commit.
  const VaultHistory& history() const { return history_; }

  // The caller writes, names and syncs it, and `commit` syncs its name. Any thread may call it.
  std::unique_ptr<NewObject> new_object(const format::VaultId& name);
  format::ListedPart add_part(const format::VaultId& name,
                              const std::function<void(io::Sink&)>& write);

  // The next revision, which follows all the heads.
  format::Revision next(const format::VaultId& vault, std::vector<format::ListedPart> parts) const;
  // Throws if another writer's revision has come meanwhile. Nothing may be removed then.
  void commit(const format::Revision& revision);

  // These three are for a vault with one head. The first is durable when it returns.
  // It also removes those of `own` that the head does not list.
  void remove_superseded_parts(std::span<const format::VaultId> own = {});
  void remove(const std::string& file);
  void remove_leftovers();  // of a killed run, where files cannot be made without a name

 private:
  os::Path place_for(const std::string& file);
  void sync_folders();
  void require_no_other_writer() const;

  VaultDirectory& vault_;
  os::Descriptor lock_;
  VaultHistory history_;
  std::mutex mutex_;  // for the two below
  std::set<std::string> unsynced_folders_;
  std::vector<format::VaultId> new_objects_;
  std::vector<format::VaultId> new_parts_;
};

// Of all that the objects' folder may hold, as in "data/3f".
Strings object_folders_of(VaultDirectory& vault);

}  // namespace cpabe::ops
