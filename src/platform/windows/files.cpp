// Open files: their status, reading, writing and syncing.
#include <chrono>
#include <mutex>

#include "platform/environment.hpp"
#include "platform/windows/native.hpp"

namespace cpabe::os {

using namespace windows;

namespace {

FileTime from_ticks(const LARGE_INTEGER& ticks) {
  constexpr std::int64_t from_1601 = 11'644'473'600, in_a_second = 10'000'000;
  return {ticks.QuadPart / in_a_second - from_1601, ticks.QuadPart % in_a_second * 100};
}

std::optional<Status> status_by_opening(const Path& path, bool follows_link) {
  if (const auto stream = path.input_stream(); stream && path.text() != "-")
    return status_of(*stream);
  // To open a pipe would use up one of its connections.
  if (path.text().starts_with("//./pipe/"))
    return Status{.type = Status::Type::pipe_or_terminal, .id = {}, .modified = {}, .changed = {}};
  Descriptor file = open(path, {.access = READ_CONTROL, .follows_link = follows_link});
  if (!file && errno == EACCES) file = open(path, {.follows_link = follows_link});
  // With no sharing asked for, that means a file which is deleted and still open somewhere.
  if (!file && errno == EBUSY) errno = ENOENT;
  return file ? status_of(file.get()) : std::nullopt;
}

// NTFS counts in the top of a file's number how often that has been used. Its time of creation
// would not do, since a new file inherits that from one that has just had its name.
Birth birth_in(const std::optional<Status>& status) {
  return status ? Birth{status->id.inode, status->id.inode >> 48} : Birth();
}

DWORD at_most_one_call(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 1 << 24));
}

bool move_to(int descriptor, std::int64_t distance, DWORD from, std::uint64_t* position = nullptr) {
  LARGE_INTEGER wanted{}, reached{};
  wanted.QuadPart = distance;
  if (SetFilePointerEx(handle_of(descriptor), wanted, &reached, from) == 0) return fail();
  if (position != nullptr) *position = static_cast<std::uint64_t>(reached.QuadPart);
  return true;
}

// Not every file system can flush a directory, and not every user may. NTFS logs it in any case.
int sync(int descriptor) {
  if (FlushFileBuffers(handle_of(descriptor)) != 0) return 0;
  const DWORD code = GetLastError();
  const bool is_directory = status_of(descriptor).value_or(Status()).is_directory();
  fail(code);
  return is_directory && (errno == EACCES || errno == EBADF || errno == EINVAL) ? EINVAL : errno;
}

Descriptor open_directory_to_change(const Path& path) {
  Descriptor directory;
  for (const ACCESS_MASK access :
       {ACCESS_MASK{FILE_ADD_FILE | FILE_WRITE_ATTRIBUTES | WRITE_DAC},
        ACCESS_MASK{FILE_ADD_FILE | FILE_WRITE_ATTRIBUTES}, ACCESS_MASK{0}}) {
    directory = open(path, {.access = access | READ_CONTROL, .options = FILE_DIRECTORY_FILE});
    if (directory || (errno != EACCES && errno != EBUSY)) break;
  }
  return directory;
}

Descriptor unless_link(Descriptor file) {
  if (!file || !is_link(handle_of(file.get()))) return file;
  errno = ELOOP;
  return Descriptor();
}

}  // namespace

Descriptor open_file(const Path& path, Open how) {
  constexpr ACCESS_MASK to_search = FILE_TRAVERSE | READ_CONTROL;
  if (const auto stream = path.input_stream(); stream && path.text() != "-")
    return duplicate(*stream);
  switch (how) {
    case Open::to_read:
    case Open::to_read_unless_special: {
      Descriptor file;
      const bool follows = how == Open::to_read;
      patiently([&] {
        return static_cast<bool>(file =
                                     open(path, {.access = GENERIC_READ, .follows_link = follows}));
      });
      return follows ? std::move(file) : unless_link(std::move(file));
    }
    case Open::to_write_directly:
      return open(path, {.access = GENERIC_WRITE});
    case Open::to_sync_directory:
      return open_directory_to_change(path);
    case Open::to_append:
      return open(path, {.access = FILE_APPEND_DATA,
                         .disposition = FILE_OPEN_IF,
                         .options = FILE_NON_DIRECTORY_FILE,
                         .is_private = true});
    case Open::as_anchor:
      return open(path, {.access = to_search, .options = FILE_DIRECTORY_FILE});
    case Open::as_anchor_unless_link:
      break;
  }
  return unless_link(
      open(path, {.access = to_search, .options = FILE_DIRECTORY_FILE, .follows_link = false}));
}

Descriptor back_end::open_scratch_file() {
  Descriptor file;
  for (const std::string& place : private_places()) {
    if (place.empty() || file) continue;
    file = open(temporary_path_for(join(place, "spool"), true),
                {.access = GENERIC_READ | GENERIC_WRITE | DELETE,
                 .disposition = FILE_CREATE,
                 .options = FILE_DELETE_ON_CLOSE,
                 .is_private = true,
                 .sharing = 0,
                 .attributes = FILE_ATTRIBUTE_TEMPORARY});
  }
  return file;
}

Descriptor duplicate(int descriptor) {
  HANDLE copy = nullptr;
  const HANDLE self = GetCurrentProcess();
  if (DuplicateHandle(self, handle_of(descriptor), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS) !=
      0)
    return adopt(copy);
  return fail(), Descriptor();
}

std::optional<Status> status_of(int descriptor) {
  using enum Status::Type;
  const HANDLE file = handle_of(descriptor);
  Status status;
  if (const DWORD kind = GetFileType(file); kind != FILE_TYPE_DISK) {
    if (kind == FILE_TYPE_UNKNOWN) return fail(ERROR_INVALID_HANDLE), std::nullopt;
    status.type = pipe_or_terminal;
    status.id = {0, reinterpret_cast<std::uintptr_t>(file)};
    return status;
  }
  BY_HANDLE_FILE_INFORMATION about{};
  FILE_BASIC_INFO times{};
  if (GetFileInformationByHandle(file, &about) == 0 ||
      GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times) == 0) {
    return fail(), std::nullopt;
  }
  const bool is_reparsed = (about.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
  status.type = is_reparsed && windows::is_link(file)                      ? link
                : (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? directory
                                                                           : regular;
  status.id = {about.dwVolumeSerialNumber,
               std::uint64_t{about.nFileIndexHigh} << 32 | about.nFileIndexLow};
  status.size = std::uint64_t{about.nFileSizeHigh} << 32 | about.nFileSizeLow;
  status.links = about.nNumberOfLinks;
  status.modified = from_ticks(times.LastWriteTime);
  status.changed = times.ChangeTime.QuadPart != 0 ? from_ticks(times.ChangeTime)
                                                  : status.modified;  // FAT has none
  describe_access(file, status);
  note_identity(descriptor, status.id);
  return status;
}

std::optional<Status> status_of(const Path& path) { return status_by_opening(path, true); }
std::optional<Status> link_status_of(const Path& path) { return status_by_opening(path, false); }

Birth birth_of(int descriptor) { return birth_in(status_of(descriptor)); }
Birth birth_of(const Path& path) { return birth_in(status_of(path)); }

// A file that another program has open may well be free in a moment.
bool may_read(const Path& path) { return open(path, {.access = FILE_READ_DATA}) || errno == EBUSY; }
bool may_write(const Path& path) {
  return open(path, {.access = FILE_WRITE_DATA}) || errno == EBUSY;
}

bool is_terminal(int descriptor) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(descriptor), &mode) != 0;
}

// A pipe cannot be waited for. A sleep takes 15 ms, which a busy writer must not cost.
bool has_input_within(int descriptor, int milliseconds) {
  const HANDLE input = handle_of(descriptor);
  if (is_terminal(descriptor)) return WaitForSingleObject(input, milliseconds) == WAIT_OBJECT_0;
  for (const auto start = std::chrono::steady_clock::now();;) {
    DWORD ready = 0;
    if (PeekNamedPipe(input, nullptr, 0, nullptr, &ready, nullptr) == 0 || ready != 0) return true;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= std::chrono::milliseconds(milliseconds)) return false;
    waited < std::chrono::milliseconds(2) ? static_cast<void>(SwitchToThread()) : Sleep(1);
  }
}

std::optional<std::size_t> read_some(int descriptor, MutableBytes out) {
  const HANDLE input = handle_of(descriptor);
  if (descriptor == standard_input && is_terminal(descriptor)) return read_from_console(input, out);
  while (true) {
    DWORD count = 0;
    if (ReadFile(input, out.data(), at_most_one_call(out.size()), &count, nullptr) == 0) {
      const DWORD code = GetLastError();
      if (code == ERROR_BROKEN_PIPE || code == ERROR_HANDLE_EOF) return 0;
      if (code != ERROR_MORE_DATA) return fail(code), std::nullopt;
    }
    // An empty write to a pipe arrives as an empty read, and is not its end while it can be peeked
    // at.
    if (count != 0 || out.empty() ||
        PeekNamedPipe(input, nullptr, 0, nullptr, nullptr, nullptr) == 0)
      return count;
  }
}

// Windows moves a file's position even when it is given an offset, so this goes there and back.
std::size_t read_at(int descriptor, std::uint64_t offset, MutableBytes out,
                    const std::string& subject) {
  static std::array<std::mutex, 16> turns;
  const std::lock_guard lock(turns[static_cast<unsigned>(descriptor) % turns.size()]);
  const auto position = position_of(descriptor);
  if (!position) throw system_failure("read", subject);
  seek(descriptor, offset, subject);
  std::size_t filled = 0;
  std::optional<std::size_t> count;
  while (filled < out.size() &&
         (count = read_some(descriptor, out.subspan(filled))).value_or(0) != 0)
    filled += *count;
  const int code = errno;
  seek(descriptor, *position, subject);
  if (filled < out.size() && !count) throw system_failure("read", subject, code);
  return filled;
}

void write_all(int descriptor, ByteView bytes, const std::string& subject) {
  const HANDLE output = handle_of(descriptor);
  if (GetFileType(output) == FILE_TYPE_CHAR && is_terminal(descriptor))
    return write_to_console(output, bytes, subject);
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    if (WriteFile(output, bytes.data(), at_most_one_call(bytes.size()), &count, nullptr) != 0)
      continue;
    if (!fail() && errno == EPIPE) throw BrokenPipe(system_failure("write", subject));
    throw system_failure("write", subject);
  }
}

std::optional<std::uint64_t> position_of(int descriptor) {
  std::uint64_t position = 0;
  return move_to(descriptor, 0, FILE_CURRENT, &position) ? std::optional(position) : std::nullopt;
}

void seek(int descriptor, std::uint64_t position, const std::string& subject) {
  if (!move_to(descriptor, static_cast<std::int64_t>(position), FILE_BEGIN))
    throw system_failure("seek", subject);
}

void set_size(int descriptor, std::uint64_t size, const std::string& subject) {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<std::int64_t>(size);
  if (SetFileInformationByHandle(handle_of(descriptor), FileEndOfFileInfo, &end, sizeof end) != 0)
    return;
  fail();
  throw system_failure("write", subject);
}

void finish_writing(int /*descriptor*/, const std::string& /*subject*/) {}  // each write has said
void drop_from_cache(int /*descriptor*/) {}  // Windows has no such call

std::vector<int> sync_each(std::span<const int> descriptors) {
  std::vector<int> errors;
  for (const int descriptor : descriptors) errors.push_back(sync(descriptor));
  return errors;
}

void sync_directory(const Path& path) {
  const Descriptor directory = open_directory_to_change(path);
  const int code = directory ? sync(directory.get()) : errno;
  if (code != 0 && code != EINVAL && code != EACCES)
    throw system_failure("sync", path.text(), code);
}

void append_to_file(const std::string& path, std::uint64_t keep, ByteView bytes) {
  Descriptor file;
  if (!patiently([&] { return static_cast<bool>(file = open(path, {.access = GENERIC_WRITE})); }))
    throw system_failure("open", path);
  set_size(file.get(), keep, path);
  try {
    seek(file.get(), keep, path);
    write_all(file.get(), bytes, path);
    if (const int code = sync(file.get())) throw system_failure("sync", path, code);
  } catch (const Error&) {
    set_size(file.get(), keep, path);
    throw;
  }
}

}  // namespace cpabe::os
