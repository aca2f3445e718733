// Names in directories: listing, resolving, making, renaming and removing.
#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "platform/windows/native.hpp"

// It needs windows.h first.
#include <winioctl.h>

namespace cpabe::os {

using namespace windows;

namespace {

// With the locks.
std::optional<std::vector<std::string>> all_names_in(const Path& path) {
  const Descriptor directory =
      open(path, {.access = FILE_LIST_DIRECTORY, .options = FILE_DIRECTORY_FILE});
  if (!directory) return std::nullopt;
  std::vector<std::string> names;
  std::vector<std::uint64_t> room(8192);
  auto kind = FileIdBothDirectoryRestartInfo;
  while (GetFileInformationByHandleEx(handle_of(directory.get()),
                                      std::exchange(kind, FileIdBothDirectoryInfo), room.data(),
                                      static_cast<DWORD>(8 * room.size())) != 0) {
    for (auto* at = reinterpret_cast<const char*>(room.data()); at != nullptr;) {
      const auto& entry = *reinterpret_cast<const FILE_ID_BOTH_DIR_INFO*>(at);
      std::string name = from_wide({entry.FileName, entry.FileNameLength / 2});
      if (name != "." && name != "..") names.push_back(std::move(name));
      at = entry.NextEntryOffset != 0 ? at + entry.NextEntryOffset : nullptr;
    }
  }
  const DWORD code = GetLastError();
  if (code != ERROR_NO_MORE_FILES && code != ERROR_FILE_NOT_FOUND) return fail(code), std::nullopt;
  return names;
}

// The name goes at once where the system can do that, and else when the file's last handle does.
bool try_to_remove(const Path& path) {
  return patiently([&] {
    const Descriptor file = open(path, {.access = DELETE, .follows_link = false});
    if (!file) return false;
    constexpr auto with_flags =
        static_cast<FILE_INFO_BY_HANDLE_CLASS>(21);  // FileDispositionInfoEx
    DWORD at_once = 0x13;  // delete, with POSIX's semantics, even if it is read-only
    if (SetFileInformationByHandle(handle_of(file.get()), with_flags, &at_once, sizeof at_once) !=
        0)
      return true;
    if (!delete_when_closed(handle_of(file.get()))) return false;
    if (const auto status = status_of(file.get())) close_what_yields(status->id);
    return true;
  });
}

std::optional<std::string> real_path_of(const std::string& path) {
  const Descriptor file = open(path, {});
  if (!file) return std::nullopt;
  std::wstring real(32'768, L'\0');
  real.resize(GetFinalPathNameByHandleW(handle_of(file.get()), real.data(),
                                        static_cast<DWORD>(real.size()), 0));
  // Some virtual drives cannot tell, and those have no links.
  return real.empty() ? absolute(path) : typed_path(from_wide(real));
}

}  // namespace

std::vector<std::string> names_in(const Path& directory) {
  auto names = all_names_in(directory);
  if (!names) throw system_failure("read the directory", directory.text());
  std::erase_if(*names, [](const std::string& name) { return name.starts_with(lock_prefix); });
  std::ranges::sort(*names);
  return std::move(*names);
}

std::string resolved(const std::string& path) {
  auto real = real_path_of(path);
  if (!real) throw system_failure("open", path);
  return std::move(*real);
}

std::string resolved_as_far_as_it_exists(const std::string& path) {
  const std::string whole = is_absolute(path) ? path : join(absolute("."), path);
  if (auto real = real_path_of(whole)) return std::move(*real);
  if (is_root(whole) || (errno != ENOENT && errno != ENOTDIR && errno != EILSEQ))
    throw system_failure("open", path);
  const std::string above = resolved_as_far_as_it_exists(directory_of(whole)),
                    name = name_of(whole);
  return name == "." ? above : name == ".." ? directory_of(above) : join(above, name);
}

std::optional<std::string> target_of_link(const Path& path) {
  const Descriptor link = open(path, {.follows_link = false});
  if (!link) return std::nullopt;
  // REPARSE_DATA_BUFFER: a symbolic link has four bytes of flags before its names, and a junction
  // none.
  struct {
    DWORD tag;
    WORD size, reserved, offset, bytes, shown_offset, shown_bytes;
    std::array<wchar_t, MAXIMUM_REPARSE_DATA_BUFFER_SIZE / 2> names;
  } point{};
  DWORD size = 0;
  if (DeviceIoControl(handle_of(link.get()), FSCTL_GET_REPARSE_POINT, nullptr, 0, &point,
                      sizeof point, &size, nullptr) == 0 ||
      (point.tag != IO_REPARSE_TAG_SYMLINK && point.tag != IO_REPARSE_TAG_MOUNT_POINT)) {
    return fail(ERROR_INVALID_PARAMETER), std::nullopt;
  }
  const std::size_t start = std::min<std::size_t>(
      point.offset / 2 + (point.tag == IO_REPARSE_TAG_SYMLINK ? 2 : 0), point.names.size());
  const std::string target = with_slashes(from_wide(
      std::wstring_view(point.names.data(), point.names.size()).substr(start, point.bytes / 2)));
  return target.starts_with("/?\?/") ? typed_path("//?/" + target.substr(4)) : target;
}

bool make_directory(const Path& path, unsigned mode) {
  if (open(path, {.access = FILE_LIST_DIRECTORY,
                  .disposition = FILE_CREATE,
                  .options = FILE_DIRECTORY_FILE,
                  .is_private = (mode & 0004) == 0}))
    return true;
  if (errno != EEXIST) throw system_failure("make the directory", path.text());
  return false;
}

bool make_link(const Path& path, const std::string& target) {
  // To follow a link to another machine, Windows would log in there as this user.
  if (target.starts_with('/') || target.find_first_of("\\:") != target.npos) {
    throw Error(Reason::system,
                "is not written, because only a link with a relative target is made on Windows")
        .about(printable(path.text()));
  }
  if (link_status_of(path)) return false;
  auto name = native_name(path.text());
  auto wide = to_wide(target);
  if (!name || !wide) throw system_failure("create", path.text());
  std::ranges::replace(*wide, L'/', L'\\');
  name->replace(0, 4, L"\\\\?\\");
  constexpr DWORD in_developer_mode = 2;
  const DWORD flags =
      in_developer_mode |
      (is_directory(join(directory_of(path.text()), target)) ? SYMBOLIC_LINK_FLAG_DIRECTORY : 0);
  if (CreateSymbolicLinkW(name->c_str(), wide->c_str(), flags) != 0 && link_status_of(path))
    return true;
  throw Error(Reason::system, "is a symbolic link, which Windows does not let you make",
              "turn on Developer Mode in its settings")
      .about(printable(path.text()));
}

void remove_file(const Path& path) {
  if (!try_to_remove(path)) throw system_failure("remove", path.text());
}

bool remove_all(const Path& path) {
  const auto status = link_status_of(path);
  if (!status) return errno == ENOENT;
  if (status->is_directory()) {
    const auto inside =
        std::make_shared<const Descriptor>(open_file(path, Open::as_anchor_unless_link));
    if (!*inside) return false;
    for (const std::string& name : all_names_in({".", inside}).value_or(std::vector<std::string>()))
      remove_all({name, inside});
  }
  return try_to_remove(path);
}

bool rename_if_free(const Path& from, const Path& to) {
  const bool is_done = patiently([&] {
    const Descriptor file = open(from, {.access = DELETE, .follows_link = false});
    return file && rename(handle_of(file.get()), to, false);
  });
  if (!is_done && errno != EEXIST) throw system_failure("create", to.text());
  return is_done;
}

}  // namespace cpabe::os
