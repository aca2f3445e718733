// Opening, renaming and deleting by the native calls, which alone take a name in an open directory.
#include <cstring>

#include "platform/windows/native.hpp"

namespace cpabe::os::windows {
namespace {

HANDLE anchor_of(const Path& path) {
  return path.anchor() != nullptr ? handle_of(path.anchor()->get()) : nullptr;
}

FILE_ATTRIBUTE_TAG_INFO tag_of(HANDLE file) {
  FILE_ATTRIBUTE_TAG_INFO tag{};
  GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag);
  if ((tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) tag.ReparseTag = 0;
  return tag;
}

HANDLE open_handle(const Path& path, std::wstring& name, const Opening& how) {
  if (name.size() > 32'767) return fail(ERROR_FILENAME_EXCED_RANGE), nullptr;
  const auto bytes = static_cast<USHORT>(2 * name.size());
  UNICODE_STRING counted{bytes, bytes, name.data()};
  OBJECT_ATTRIBUTES object{};
  object.Length = sizeof object;
  object.RootDirectory = anchor_of(path);
  object.ObjectName = &counted;
  object.Attributes = OBJ_CASE_INSENSITIVE;
  object.SecurityDescriptor = how.is_private ? owner_only() : nullptr;
  const ULONG options =
      how.options | FILE_SYNCHRONOUS_IO_NONALERT | (how.follows_link ? 0 : FILE_OPEN_REPARSE_POINT);
  HANDLE file = nullptr;
  IO_STATUS_BLOCK result{};
  const NTSTATUS status =
      NtCreateFile(&file, how.access | FILE_READ_ATTRIBUTES | SYNCHRONIZE, &object, &result,
                   nullptr, how.attributes, how.sharing, how.disposition, options, nullptr, 0);
  return NT_SUCCESS(status) ? file : (fail_with_status(status), nullptr);
}

NTSTATUS set_information(HANDLE file, int kind, void* information, std::size_t size) {
  IO_STATUS_BLOCK result{};
  return NtSetInformationFile(file, &result, information, static_cast<ULONG>(size),
                              static_cast<FILE_INFORMATION_CLASS>(kind));
}

// Before Windows 10, and on FAT and most network shares.
bool lacks_posix_semantics(NTSTATUS status) { return !fail_with_status(status) && errno == EINVAL; }

}  // namespace

bool is_link(HANDLE file) { return IsReparseTagNameSurrogate(tag_of(file).ReparseTag) != 0; }

Descriptor open(const Path& path, const Opening& how) {
  auto name = native_name(path);
  const HANDLE file = name ? open_handle(path, *name, how) : nullptr;
  if (file == nullptr) return Descriptor();
  const bool reads = (how.access & (GENERIC_READ | FILE_READ_DATA)) != 0;
  Descriptor opened =
      adopt(file, how.access == GENERIC_READ || (how.options & FILE_DELETE_ON_CLOSE) != 0);
  const DWORD tag = how.follows_link || !reads || !opened ? 0 : tag_of(file).ReparseTag;
  if (tag == 0 || IsReparseTagNameSurrogate(tag) != 0) return opened;
  // The contents of a cloud's or a deduplicated file come only through its reparse point.
  Opening through = how;
  through.follows_link = true;
  Descriptor again = open(path, through);
  const auto first = status_of(opened.get()),
             second = again ? status_of(again.get()) : std::nullopt;
  if (!again || (first && second && first->id == second->id)) return again;
  errno = ELOOP;
  return Descriptor();
}

bool delete_when_closed(HANDLE file, bool deletes) {
  FILE_DISPOSITION_INFO disposition{deletes};
  return SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition) !=
             0 ||
         fail();
}

bool rename(HANDLE file, const Path& to, bool replaces) {
  constexpr int plain = 10, with_flags = 65;  // FileRenameInformation, and the same with Ex
  constexpr ULONG replace = 1, even_if_open = 2;
  const auto name = native_name(to);
  if (!name) return false;
  struct Request {
    ULONG flags;
    HANDLE directory;
    ULONG name_bytes;
    wchar_t name[1];
  };
  std::vector<Request> room(2 + 2 * name->size() / sizeof(Request));
  room[0] = {replaces ? replace | even_if_open : 0,
             anchor_of(to),
             static_cast<ULONG>(2 * name->size()),
             {}};
  std::memcpy(reinterpret_cast<char*>(room.data()) + offsetof(Request, name), name->data(),
              2 * name->size());
  const auto send = [&](int kind) {
    return set_information(file, kind, room.data(), room.size() * sizeof(Request));
  };
  NTSTATUS status = send(replaces ? with_flags : plain);
  if (replaces && !NT_SUCCESS(status) && lacks_posix_semantics(status)) {
    if (const auto target = link_status_of(to)) close_what_yields(target->id);
    room[0].flags = replace;
    status = send(plain);
  }
  if (NT_SUCCESS(status)) return true;
  // A target that is open is refused in the same words as one that may not be replaced.
  if (!fail_with_status(status) && errno == EACCES && replaces) {
    const Descriptor target = open(to, {.access = DELETE, .follows_link = false});
    const bool is_read_only = target && (tag_of(handle_of(target.get())).FileAttributes &
                                         (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY)) != 0;
    errno = (target ? !is_read_only : errno == EBUSY) ? EBUSY : EACCES;
  }
  return false;
}

}  // namespace cpabe::os::windows
