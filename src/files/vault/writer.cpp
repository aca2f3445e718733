#include "files/vault/writer.hpp"

#include "base/text.hpp"
#include "files/vault/batches.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

Error has_other_writer(const VaultDirectory& vault) {
  return Error(Reason::changed_meanwhile, "has got another writer's revision during this run")
      .about(vault.shown());
}

}  // namespace

void NewObject::take_name() {
  if (!file_.take_free_name()) throw os::system_failure("create", path_, EEXIST);
}

// Each holds its directory open too. As it is named at once, it is never long on the list of what
// an interrupt removes, which bounds other outputs.
std::size_t NewObject::most_at_once() {
  return static_cast<std::size_t>(
      std::clamp<std::uint64_t>(os::spare_descriptors() / 4, 1, files_in_round));
}

std::vector<std::optional<Error>> NewObject::sync_each(std::span<const NewObject* const> objects) {
  std::vector<int> descriptors;
  for (const NewObject* const object : objects) descriptors.push_back(object->file_.descriptor());
  const std::vector<int> errors = os::sync_each(descriptors);
  std::vector<std::optional<Error>> failures(objects.size());
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (errors[i] != 0) failures[i] = os::system_failure("sync", objects[i]->path_, errors[i]);
  }
  return failures;
}

VaultWriter::VaultWriter(const Context& context, VaultDirectory& vault)
    : vault_(vault),
      lock_(os::lock_directory(vault.path(), true, context.on_wait)),
      history_(vault) {}

VaultWriter::~VaultWriter() {
  try {
    for (const format::VaultId& part : new_parts_) remove(format::part_file(part));
    for (const format::VaultId& object : new_objects_) remove(format::object_file(object));
  } catch (const std::exception&) {
    // Nothing lists them, and pruning removes them.
  }
}

os::Path VaultWriter::place_for(const std::string& file) {
  auto place = vault_.locate(file);
  for (std::size_t end = file.find('/'); !place && end != file.npos;
       end = file.find('/', end + 1)) {
    if (const auto folder = vault_.locate(file.substr(0, end))) make_directory(*folder, 0777);
    place = vault_.locate(file);
  }
  if (!place) throw os::system_failure("create", os::join(vault_.path(), file), ENOENT);
  // A killed run may have made a folder and not synced it, so all on the way count.
  const std::lock_guard lock(mutex_);
  std::string folder = file;
  while (unsynced_folders_.insert(folder = os::directory_of(folder)).second) continue;
  return *place;
}

std::unique_ptr<NewObject> VaultWriter::new_object(const format::VaultId& name) {
  auto file = std::make_unique<NewObject>(place_for(format::object_file(name)));
  const std::lock_guard lock(mutex_);
  new_objects_.push_back(name);
  return file;
}

void VaultWriter::sync_folders() {
  DirectorySyncs syncs;
  for (const std::string& folder : unsynced_folders_) {
    const auto inside = vault_.locate(folder == "." ? folder : folder + "/.");
    if (!inside) throw os::system_failure("sync", os::join(vault_.path(), folder), ENOENT);
    syncs.add(inside->directory());
  }
  syncs.finish();
  unsynced_folders_.clear();
}

format::ListedPart VaultWriter::add_part(const format::VaultId& name,
                                         const std::function<void(io::Sink&)>& write) {
  if (new_parts_.empty()) sync_folders();
  new_parts_.push_back(name);
  io::OutputFile file(place_for(format::part_file(name)), {});
  format::PartDigest digest;
  io::TeeSink hashed(file, digest);
  write(hashed);
  file.take_name();
  return {name, digest.finish()};
}

format::Revision VaultWriter::next(const format::VaultId& vault,
                                   std::vector<format::ListedPart> parts) const {
  std::vector<format::RevisionName> heads;
  for (const VaultHistory::Head& head : history_.heads) heads.push_back(head.name);
  format::Revision revision =
      concerning(vault_.shown(), [&] { return format::Revision::after(heads, vault); });
  std::ranges::sort(parts, {}, &format::ListedPart::name);
  revision.parts = std::move(parts);
  return revision;
}

void VaultWriter::require_no_other_writer() const {
  if (std::ranges::includes(history_.revisions, revisions_in(vault_))) return;
  throw has_other_writer(vault_);
}

void VaultWriter::commit(const format::Revision& revision) {
  io::OutputFile file(place_for(revision.name.file()), {});
  file.write(bytes_of(concerning(vault_.shown(), [&] { return revision.to_text(); })));
  sync_folders();
  file.sync_contents();
  require_no_other_writer();
  // Whatever fails from here on, the revision may be there.
  new_parts_.clear();
  new_objects_ = {};
  file.commit();
  history_ = VaultHistory(vault_);
  if (history_.current().name == revision.name) return;
  throw has_other_writer(vault_);
}

void VaultWriter::remove(const std::string& file) {
  const auto place = vault_.locate(file);
  if (place && link_status_of(*place)) remove_file(*place);
}

void VaultWriter::remove_superseded_parts(std::span<const format::VaultId> own) {
  std::vector<format::VaultId> parts = history_.superseded;
  std::ranges::copy_if(own, std::back_inserter(parts), [&](const format::VaultId& part) {
    return std::ranges::binary_search(history_.unlisted, part);
  });
  if (parts.empty()) return;
  // A run that was killed may not have synced the revision that supersedes them.
  unsynced_folders_.emplace(format::revisions_folder);
  sync_folders();
  for (const format::VaultId& part : parts) {
    remove(format::part_file(part));
    std::erase(history_.unlisted, part);
  }
  history_.superseded.clear();
  unsynced_folders_.emplace(format::parts_folder);
  sync_folders();
}

void VaultWriter::remove_leftovers() {
  Strings folders = object_folders_of(vault_);
  folders.emplace_back(format::parts_folder);
  folders.emplace_back(format::revisions_folder);
  for (const std::string& folder : folders) {
    if (vault_.locate(folder + "/.")) os::NewFile::sweep(os::join(vault_.path(), folder));
  }
}

Strings object_folders_of(VaultDirectory& vault) {
  const std::string top(format::objects_folder);
  Strings folders;
  for (const std::string& name : vault.names_in(top)) {
    if (name.size() == 2 && name.find_first_not_of("0123456789abcdef") == name.npos)
      folders.push_back(os::join(top, name));
  }
  return folders;
}

}  // namespace cpabe::ops
