// What the files of the Windows back end share. As in the public interface, a function that returns
// nothing, false or an empty descriptor leaves the cause in errno.
#pragma once

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#include <winternl.h>

#include <functional>

#include "platform/back_end.hpp"

namespace cpabe::os::windows {

using OwnedHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

// handles.cpp: a descriptor is a place in a table, so that its handle can be taken from it.
HANDLE handle_of(int descriptor);
Descriptor adopt(HANDLE handle, bool yields = false);
void note_identity(int descriptor, const FileId& id);
// Without POSIX's semantics, a file cannot be replaced or removed while it is open, even by us. So
// a reader or a lock yields, once its status has been asked for.
void close_what_yields(const FileId& id);
// Both return false. The first takes the thread's last error.
bool fail(DWORD code = GetLastError());
bool fail_with_status(NTSTATUS status);
// Repeats an attempt for some seconds while it fails as it does when another program has the file
// open. Virus scanners and indexers open each new file for a moment.
bool patiently(const std::function<bool()>& attempt);

// names.cpp
std::optional<std::wstring> to_wide(std::string_view text);
// Half a surrogate pair makes it invalid UTF-8, so that it is refused and never taken for another.
std::string from_wide(std::wstring_view wide);
// From Path::anchor if there is one, and else from \??\, which has no limit of 260 characters.
std::optional<std::wstring> native_name(const Path& path);

// access.cpp: the owner, and Unix's mode as far as an ACL has one.
void describe_access(HANDLE file, Status& status);
void* owner_only();  // a security descriptor

// opening.cpp
struct Opening {
  ACCESS_MASK access = 0;
  ULONG disposition = FILE_OPEN, options = 0;
  bool follows_link = true;
  bool is_private = false;  // if it is created
  ULONG sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  ULONG attributes = FILE_ATTRIBUTE_NORMAL;
};
Descriptor open(const Path& path, const Opening& how);
bool is_link(HANDLE file);  // a symbolic link or a junction, but not a cloud file's placeholder
bool delete_when_closed(HANDLE file, bool deletes = true);
// It needs the right to delete. EEXIST means that the name is taken, and EBUSY may pass.
bool rename(HANDLE file, const Path& to, bool replaces);

inline constexpr std::string_view lock_prefix = ".cpabe-lock";  // no listing shows these

// console.cpp
void write_to_console(HANDLE console, ByteView bytes, const std::string& subject);
std::optional<std::size_t> read_from_console(HANDLE console, MutableBytes out);
void restore_console();

// interrupts.cpp
void handle_interrupts();
// While a child runs, Ctrl-C is its business alone. Any other interrupt ends it first.
void watch_child(HANDLE process);

}  // namespace cpabe::os::windows
