// The console speaks UTF-16, whatever its code page.
#include <atomic>
#include <mutex>

#include "base/text.hpp"
#include "platform/process.hpp"
#include "platform/windows/native.hpp"

namespace cpabe::os {
namespace windows {
namespace {

std::atomic<HANDLE> hidden_console = nullptr;
DWORD usual_mode = 0;

OwnedHandle open_console(const wchar_t* name) {
  const HANDLE console =
      CreateFileW(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                  OPEN_EXISTING, 0, nullptr);
  return {console != INVALID_HANDLE_VALUE ? console : nullptr, CloseHandle};
}

// In UTF-8, with "\n" at its end. Nothing after Ctrl-Z, which ends the input.
std::optional<SecretBytes> read_line(HANDLE console) {
  // The console cuts a line to the size of the buffer that first reads it.
  SecretVector<wchar_t> line, units(16'000);
  while (line.empty() || line.back() != L'\n') {
    DWORD count = 0;
    if (ReadConsoleW(console, units.data(), static_cast<DWORD>(units.size()), &count, nullptr) ==
        0) {
      fail();
      throw system_failure("read", "the terminal");
    }
    // Ctrl-C gives nothing, and its handler is then about to end the process.
    if (count == 0) Sleep(100);
    std::ranges::remove_copy(std::span(units).first(count), std::back_inserter(line), L'\r');
  }
  if (line[0] == 0x1a) return std::nullopt;
  SecretBytes text(3 * line.size());
  text.resize(WideCharToMultiByte(CP_UTF8, 0, line.data(), static_cast<int>(line.size()),
                                  reinterpret_cast<char*>(text.data()),
                                  static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

// How many bytes at the end begin a character, and do not finish it.
std::size_t unfinished_bytes(ByteView text) {
  for (std::size_t count = 1; count <= std::min<std::size_t>(text.size(), 3); ++count) {
    const std::uint8_t byte = text[text.size() - count];
    if (byte < 0x80) break;
    if (byte >= 0xc0) return count < (byte >= 0xf0 ? 4U : byte >= 0xe0 ? 3U : 2U) ? count : 0;
  }
  return 0;
}

}  // namespace

void write_to_console(HANDLE console, ByteView bytes, const std::string& subject) {
  constexpr std::size_t most_at_once = 8192;
  static std::mutex mutex;
  static SecretBytes pending;
  const std::lock_guard lock(mutex);
  for (std::size_t count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    append(pending, bytes.first(count = std::min(bytes.size(), most_at_once)));
    const auto ready = static_cast<int>(pending.size() - unfinished_bytes(pending));
    SecretVector<wchar_t> wide(pending.size());
    const int size =
        MultiByteToWideChar(CP_UTF8, 0, text_of(pending).data(), ready, wide.data(), ready);
    pending.erase(pending.begin(), pending.begin() + ready);
    DWORD written = 0;
    if (size == 0 || WriteConsoleW(console, wide.data(), size, &written, nullptr) != 0) continue;
    fail();
    throw system_failure("write", subject);
  }
}

std::optional<std::size_t> read_from_console(HANDLE console, MutableBytes out) {
  static SecretBytes unread;
  if (unread.empty()) unread = read_line(console).value_or(SecretBytes());
  const std::size_t count = std::min(out.size(), unread.size());
  std::copy_n(unread.begin(), count, out.begin());
  unread.erase(unread.begin(), unread.begin() + static_cast<std::ptrdiff_t>(count));
  return count;
}

// What was typed is dropped, or the shell would read it.
void restore_console() {
  const HANDLE console = hidden_console.exchange(nullptr);
  if (console == nullptr) return;
  FlushConsoleInputBuffer(console);
  SetConsoleMode(console, usual_mode);
}

}  // namespace windows

std::optional<SecretBytes> ask_in_secret(const std::string& prompt) {
  using namespace windows;
  const OwnedHandle keyboard = open_console(L"CONIN$"), screen = open_console(L"CONOUT$");
  if (!keyboard || !screen || GetConsoleMode(keyboard.get(), &usual_mode) == 0) return std::nullopt;
  hidden_console = keyboard.get();
  const std::unique_ptr<void, void (*)(void*)> showing(keyboard.get(), [](void* console) {
    if (hidden_console.exchange(nullptr) != nullptr) SetConsoleMode(console, usual_mode);
  });
  SetConsoleMode(keyboard.get(), ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT);
  write_to_console(screen.get(), bytes_of(prompt), "the terminal");
  std::optional<SecretBytes> line = read_line(keyboard.get());
  write_to_console(screen.get(), bytes_of("\r\n"), "the terminal");
  if (!line) throw Error(Reason::system, "no passphrase was typed", "run this again");
  line->pop_back();
  return line;
}

// Another process's handles are out of reach, but it has the same console.
void write_to_standard_error_of_parent(const std::string& text) {
  if (const auto screen = windows::open_console(L"CONOUT$"))
    windows::write_to_console(screen.get(), bytes_of(text), "the terminal");
}

}  // namespace cpabe::os
