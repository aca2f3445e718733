#include "files/vault/directory.hpp"

#include "base/text.hpp"
#include "files/io/input_file.hpp"
#include "format/vault/revision.hpp"

namespace cpabe::ops {
namespace {

Error not_followed(const std::string& path, const char* wanted) {
  return Error(Reason::damaged,
               std::string("is not ") + wanted + ", and no link inside a vault is followed",
               "remove it, and copy the vault again")
      .about(printable(path));
}

}  // namespace

bool is_vault(const os::Path& directory) {
  const std::string folder = os::join(directory.text(), format::revisions_folder);
  if (!os::link_status_of(folder).value_or(os::Status()).is_directory() || !os::may_read(folder))
    return false;
  return std::ranges::any_of(os::names_in(folder), [](const std::string& name) {
    return format::RevisionName::parse(name).has_value();
  });
}

// Every output asks this, so it takes few system calls unless there is a vault.
std::optional<std::string> vault_at(std::string directory) {
  while (os::is_missing(directory) && directory != os::directory_of(directory))
    directory = os::directory_of(directory);
  if (is_vault(directory)) return directory;
  for (const char* const up : {"..", "../.."}) {
    if (!is_vault(os::join(directory, up))) continue;
    const std::string vault = os::resolved(os::join(directory, up)),
                      inside = os::path_below(vault, os::resolved(directory)).value_or("");
    const std::string_view folder = split(inside, '/')[0];
    if (folder == format::revisions_folder || folder == format::parts_folder ||
        folder == format::objects_folder)
      return vault;
  }
  return std::nullopt;
}

std::optional<std::string> vault_above(std::string directory) {
  for (std::string last; directory != last; directory = os::directory_of(last = directory)) {
    if (is_vault(directory)) return directory;
  }
  return std::nullopt;
}

Error inside_vault(const std::string& vault) {
  return {Reason::inside_vault, "lies inside the vault " + printable(vault)};
}

VaultDirectory::VaultDirectory(std::string path)
    : path_(std::move(path)),
      top_(std::make_shared<os::Descriptor>(os::open_file(path_, os::Open::as_anchor))) {
  if (*top_) return;
  if (errno != ENOTDIR) throw os::system_failure("open", io::InputFile::shown(path_));
  throw Error(Reason::not_a_vault, "is not a vault: it is no directory").about(shown());
}

std::optional<os::Path> VaultDirectory::locate(const std::string& file) const {
  std::shared_ptr<const os::Descriptor> folder = top_;
  for (std::size_t end = file.find('/'); end != file.npos; end = file.find('/', end + 1)) {
    const std::string_view so_far = std::string_view(file).substr(0, end);
    std::unique_lock lock(mutex_);
    std::weak_ptr<const os::Descriptor>& known = open_folders_[std::string(so_far)];
    if (auto still_open = known.lock()) {
      folder = std::move(still_open);
      continue;
    }
    lock.unlock();
    const os::Path inner(os::join(path_, so_far), folder);
    os::Descriptor next = open_file(inner, os::Open::as_anchor_unless_link);
    if (!next && errno == ENOENT) return std::nullopt;
    if (!next && (errno == ENOTDIR || errno == ELOOP))
      throw not_followed(inner.text(), "a directory");
    if (!next) throw os::system_failure("read the directory", inner.text());
    lock.lock();
    known = folder = std::make_shared<os::Descriptor>(std::move(next));
    if (so_far == format::objects_folder) objects_ = folder;
  }
  return os::Path(os::join(path_, file), folder);
}

std::optional<os::Status> VaultDirectory::status_of(const std::string& file) const {
  const auto place = locate(file);
  const auto status = place ? link_status_of(*place) : std::nullopt;
  if (place && !status && errno != ENOENT) throw os::system_failure("open", place->text());
  return status;
}

Strings VaultDirectory::names_in(const std::string& folder) {
  const auto inside = locate(folder + "/.");
  return inside ? os::names_in(inside->directory()) : Strings();
}

std::unique_ptr<io::Source> VaultDirectory::open(const std::string& file) {
  const auto place = locate(file);
  if (!place) return nullptr;
  try {
    return std::make_unique<io::InputFile>(*place);
  } catch (const Error&) {
    const auto status = link_status_of(*place);
    if (!status && errno == ENOENT) return nullptr;
    if (status && !status->is_regular()) throw not_followed(place->text(), "a regular file");
    throw;
  }
}

std::string VaultDirectory::shown(const std::string& file) const {
  return printable(file.empty() ? path_ : os::join(path_, file));
}

}  // namespace cpabe::ops
