#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <system_error>
#include <thread>

#include "platform/threads.hpp"
#include "platform/windows/native.hpp"

namespace cpabe::os {
namespace windows {
namespace {

// Above any number that a path such as /dev/fd/3 can have.
constexpr int first_descriptor = 1 << 20;

struct Slot {
  std::atomic<HANDLE> handle = nullptr;
  bool is_taken = false, yields = false;
  FileId id = {};
};

std::mutex slots_mutex;
std::array<Slot, 4096> slots;
std::size_t slots_taken = 0, next_slot = 0;

int errno_for(DWORD code) {
  switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
      return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return EEXIST;
    case ERROR_ACCESS_DENIED:
      return EACCES;
    case ERROR_PRIVILEGE_NOT_HELD:
    case ERROR_INVALID_OWNER:
      return EPERM;
    case ERROR_WRITE_PROTECT:
      return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
      return EBUSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case 1295:  // ERROR_DISK_QUOTA_EXCEEDED, which MinGW 10 lacks
      return ENOSPC;
    case ERROR_FILE_TOO_LARGE:
      return EFBIG;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
      return EPIPE;
    case ERROR_DIRECTORY:
      return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
      return ENOTEMPTY;
    case ERROR_FILENAME_EXCED_RANGE:
      return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
      return EILSEQ;
    case ERROR_INVALID_FUNCTION:
    case ERROR_INVALID_PARAMETER:
    case ERROR_NOT_SUPPORTED:
    case ERROR_CALL_NOT_IMPLEMENTED:
      return EINVAL;
    case ERROR_INVALID_HANDLE:
      return EBADF;
    case ERROR_CANT_RESOLVE_FILENAME:
      return ELOOP;
    case ERROR_NOT_SAME_DEVICE:
      return EXDEV;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
      return ENOMEM;
    case ERROR_BAD_EXE_FORMAT:
      return ENOEXEC;
    default:
      return EIO;
  }
}

}  // namespace

HANDLE handle_of(int descriptor) {
  constexpr std::array streams = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  if (descriptor >= first_descriptor) return slots.at(descriptor - first_descriptor).handle;
  return descriptor >= 0 && descriptor <= standard_error ? GetStdHandle(streams.at(descriptor))
                                                         : nullptr;
}

Descriptor adopt(HANDLE handle, bool yields) {
  const std::lock_guard lock(slots_mutex);
  if (slots_taken == slots.size()) {
    CloseHandle(handle);
    errno = EMFILE;
    return Descriptor();
  }
  while (slots[next_slot].is_taken) next_slot = (next_slot + 1) % slots.size();
  Slot& slot = slots[next_slot];
  slot.handle = handle;
  slot.is_taken = true;
  slot.yields = yields;
  slot.id = {};
  ++slots_taken;
  return Descriptor(first_descriptor + static_cast<int>(next_slot));
}

void note_identity(int descriptor, const FileId& id) {
  const std::lock_guard lock(slots_mutex);
  if (descriptor >= first_descriptor) slots.at(descriptor - first_descriptor).id = id;
}

void close_what_yields(const FileId& id) {
  const std::lock_guard lock(slots_mutex);
  for (Slot& slot : slots) {
    if (!slot.is_taken || !slot.yields || slot.id != id) continue;
    if (const HANDLE handle = slot.handle.exchange(nullptr)) CloseHandle(handle);
  }
}

bool fail(DWORD code) {
  errno = errno_for(code);
  return false;
}

// Win32 has one code for each of these two and for a lack of permission.
bool fail_with_status(NTSTATUS status) {
  constexpr auto delete_pending = static_cast<NTSTATUS>(0xc000'0056),
                 is_a_directory = static_cast<NTSTATUS>(0xc000'00ba);
  errno = status == delete_pending   ? EBUSY
          : status == is_a_directory ? EISDIR
                                     : errno_for(RtlNtStatusToDosError(status));
  return false;
}

bool patiently(const std::function<bool()>& attempt) {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 10s;
  for (auto pause = 1ms; !attempt(); pause = std::min(2 * pause, 200ms)) {
    if (errno != EBUSY || std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace windows

Descriptor::~Descriptor() {
  using namespace windows;
  if (number_ < first_descriptor) return;
  Slot& slot = slots[number_ - first_descriptor];
  if (const HANDLE handle = slot.handle.exchange(nullptr)) CloseHandle(handle);
  const std::lock_guard lock(slots_mutex);
  slot.is_taken = false;
  --slots_taken;
}

std::uint64_t spare_descriptors() {
  const std::lock_guard lock(windows::slots_mutex);
  return windows::slots.size() - windows::slots_taken;
}

void make_room_for_descriptors(std::size_t /*count*/) {}

std::string back_end::describe(int code) {
  if (code == EILSEQ) return "Windows does not allow that name";
  if (code == EBUSY) return "another program has it open";
  if (code == ELOOP) return "it is a link, or leads through too many";
  return std::generic_category().message(code);
}

}  // namespace cpabe::os
