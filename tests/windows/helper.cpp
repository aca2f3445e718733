// The other programs that the tests need on Windows. The first argument chooses one.
#include <windows.h>

#include <cstdio>
#include <string>
#include <string_view>

#include "cpabe.h"

namespace {

std::string narrow(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  text.data(), static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

void say(std::string_view text) {
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), text.data(), static_cast<DWORD>(text.size()), &written,
            nullptr);
}

// As a virus scanner does, until standard input ends.
int hold(const wchar_t* path) {
  if (CreateFileW(path, GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr) ==
      INVALID_HANDLE_VALUE)
    return 1;
  say("held\n");
  std::getchar();
  return 0;
}

// As an editor does.
int append(const wchar_t* path) {
  FILE* const file = _wfopen(path, L"ab");
  return file == nullptr || std::fputs("edited\n", file) < 0 || std::fclose(file) != 0;
}

int show(const wchar_t* variable, wchar_t** arguments) {
  const wchar_t* const value = _wgetenv(variable);
  say(narrow(value != nullptr ? value : L"unset") + "\n");
  for (; *arguments != nullptr; ++arguments) say(narrow(*arguments) + "\n");
  return 7;
}

int encrypt_with_the_library(const wchar_t* public_key) {
  cpabe_key* key = nullptr;
  cpabe_encryptor* encryptor = nullptr;
  cpabe_buffer output{};
  if (cpabe_key_load(narrow(public_key).c_str(), nullptr, &key, nullptr) != CPABE_OK ||
      cpabe_encryptor_new(&key, 1, nullptr, &encryptor, nullptr) != CPABE_OK)
    return 1;
  if (cpabe_encrypt(encryptor, "staff and", "x", 1, &output, nullptr) != CPABE_INVALID) return 2;
  if (cpabe_encrypt(encryptor, "staff", "from the DLL", 12, &output, nullptr) != CPABE_OK) return 3;
  say({reinterpret_cast<const char*>(output.data), output.size});
  return 0;
}

}  // namespace

int wmain(int /*count*/, wchar_t** arguments) {
  const std::wstring_view job = arguments[1];
  if (job == L"hold") return hold(arguments[2]);
  if (job == L"append") return append(arguments[2]);
  if (job == L"show") return show(arguments[2], arguments + 3);
  return encrypt_with_the_library(arguments[2]);
}
