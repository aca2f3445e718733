// Between our paths and those of Windows.
//
// No path with a backslash, a stream, a device's name or a last dot or space ever reaches the
// system, whether it was typed or has come from a vault. Each of those would mean some other file.
#include <algorithm>

#include "base/text.hpp"
#include "platform/windows/native.hpp"

namespace cpabe::os {
namespace windows {
namespace {

bool is_device_name(std::string_view name) {
  name = name.substr(0, name.find('.'));
  const std::string stem = ascii_lower(name.substr(0, name.find_last_not_of(' ') + 1));
  for (const char* const device : {"con", "prn", "aux", "nul", "conin$", "conout$"}) {
    if (stem == device) return true;
  }
  if (!stem.starts_with("com") && !stem.starts_with("lpt")) return false;
  const std::string_view number = std::string_view(stem).substr(3);
  return (number.size() == 1 && is_digits(number)) || number == "¹" || number == "²" ||
         number == "³";
}

bool is_legal(std::string_view name) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  return name == "." || name == ".." ||
         (name.find_first_of("<>:\"\\|?*") == name.npos && std::ranges::none_of(name, is_control) &&
          !name.ends_with('.') && !name.ends_with(' ') && !is_device_name(name) && is_utf8(name));
}

bool has_drive(std::string_view path) {
  return path.size() >= 2 && path[1] == ':' && (path[0] | 0x20) >= 'a' && (path[0] | 0x20) <= 'z';
}

std::optional<std::wstring> full_name(const std::wstring& path) {
  std::wstring full(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  const DWORD size =
      GetFullPathNameW(path.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr);
  if (size == 0 || size >= full.size()) return fail(), std::nullopt;
  return full.substr(0, size);
}

// With ? and *, and whatever the letter case. FindFirstFile would also match short names, so that
// *.doc took plan.docx.
bool matches(std::wstring_view pattern, std::wstring_view name) {
  std::size_t at = 0, star = pattern.npos, resumed = 0;
  for (std::size_t i = 0; i < name.size();) {
    if (at < pattern.size() && pattern[at] == L'*') {
      star = at++;
      resumed = i;
    } else if (at < pattern.size() &&
               (pattern[at] == L'?' ||
                CompareStringOrdinal(&pattern[at], 1, &name[i], 1, TRUE) == CSTR_EQUAL)) {
      ++at;
      ++i;
    } else if (star != pattern.npos) {
      at = star + 1;
      i = ++resumed;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of(L'*', at) == pattern.npos;
}

bool is_hidden(const std::string& path) {
  const Descriptor file = open(path, {.access = FILE_READ_ATTRIBUTES, .follows_link = false});
  BY_HANDLE_FILE_INFORMATION about{};
  return GetFileInformationByHandle(handle_of(file.get()), &about) != 0 &&
         (about.dwFileAttributes & FILE_ATTRIBUTE_HIDDEN) != 0;
}

// As in a Unix shell, a wildcard takes no first dot. So * names neither .git nor the rules.
void expand(const std::string& path, std::size_t from, std::vector<std::string>& found) {
  const std::size_t wild = path.find_first_of("*?", from);
  if (wild == path.npos) {
    if (link_status_of(path)) found.push_back(path);
    return;
  }
  const std::size_t start = path.rfind('/', wild) + 1,
                    end = std::min(path.find('/', wild), path.size());
  const std::string before = path.substr(0, start), pattern = path.substr(start, end - start);
  if (!is_directory(before + ".")) return;
  const std::wstring wide = pattern == "*.*" ? L"*" : to_wide(pattern).value_or(L"");
  for (const std::string& name : names_in(before + ".")) {
    if (name.starts_with('.') && !pattern.starts_with('.')) continue;
    if (!matches(wide, to_wide(name).value_or(L"?")) || is_hidden(before + name)) continue;
    const std::string one = (before.empty() && name == "-" ? "./" : before) + name;
    if (end == path.size()) {
      found.push_back(one);
    } else {
      expand(one + path.substr(end), one.size(), found);
    }
  }
}

}  // namespace

std::optional<std::wstring> to_wide(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text.data(), size, wide.data(), size));
  if (wide.empty() && !text.empty()) return fail(ERROR_INVALID_NAME), std::nullopt;
  return wide;
}

std::string from_wide(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  const auto convert = [&](DWORD flags) {
    return WideCharToMultiByte(CP_UTF8, flags, wide.data(), static_cast<int>(wide.size()),
                               text.data(), static_cast<int>(text.size()), nullptr, nullptr);
  };
  const int size = convert(WC_ERR_INVALID_CHARS);
  const bool is_valid = size != 0 || wide.empty();
  text.resize(is_valid ? size : convert(0));
  return is_valid ? text : text + '\xff';
}

std::optional<std::wstring> native_name(const Path& path) {
  const std::string_view text = path.relative();
  if (path.anchor() != nullptr) {
    if (!is_legal(text) || text == "..") return fail(ERROR_INVALID_NAME), std::nullopt;
    return text == "." ? L"" : to_wide(text);
  }
  if (text.empty()) return fail(ERROR_FILE_NOT_FOUND), std::nullopt;
  if (text == "/dev/null") return L"\\??\\NUL";
  const bool is_pipe = text.starts_with("//./pipe/");
  if (!is_pipe && !std::ranges::all_of(split(text.substr(has_drive(text) ? 2 : 0), '/'), is_legal))
    return fail(ERROR_INVALID_NAME), std::nullopt;
  const auto wide = to_wide(text);
  auto full = wide ? full_name(*wide) : std::nullopt;
  if (!full) return std::nullopt;
  if (full->starts_with(L"\\\\.\\")) return L"\\??\\" + full->substr(4);
  return full->starts_with(L"\\\\") ? L"\\??\\UNC" + full->substr(1) : L"\\??\\" + *full;
}

}  // namespace windows

std::string with_slashes(std::string_view text) {
  std::string path(text);
  std::ranges::replace(path, '\\', '/');
  return path;
}

std::string typed_path(std::string_view text) {
  std::string path = with_slashes(text);
  if (ascii_lower(path) == "nul") return "/dev/null";
  if (path.starts_with("//?/UNC/")) return "/" + path.substr(7);
  if (path.starts_with("//?/") && windows::has_drive(path.substr(4))) return path.substr(4);
  if (is_absolute(path) || path.starts_with("/dev/")) return path;
  // C:plan.pdf and \plan.pdf are neither absolute nor below the working directory.
  const std::size_t start = windows::has_drive(path) ? 2 : path.starts_with('/') ? 1 : 0;
  return start == 0 ? path : join(absolute(path.substr(0, start)), path.substr(start));
}

std::vector<std::string> typed_paths(std::string_view text) {
  const std::string path = typed_path(text);
  if (path.find_first_of("*?") == path.npos) return {path};
  std::vector<std::string> found;
  windows::expand(path, 0, found);
  if (found.empty())
    throw Error(Reason::system, "matches no file", "check the path").about(printable(text));
  return found;
}

void require_legal_name(std::string_view name) {
  if (windows::is_legal(name)) return;
  throw Error(Reason::system, "is not written, because Windows does not allow that name",
              "print that one file, and save it under another name");
}

std::size_t root_size(std::string_view path) {
  if (windows::has_drive(path)) return path.substr(2).starts_with('/') ? 3 : 0;
  const std::size_t share = path.starts_with("//") ? path.find('/', 2) : path.npos;
  return share == path.npos ? 0 : std::min(path.find('/', share + 1), path.size());
}

std::string absolute(const std::string& path) {
  const auto wide = windows::to_wide(path);
  const auto full = wide ? windows::full_name(*wide) : std::nullopt;
  return full ? with_slashes(windows::from_wide(*full)) : path;
}

}  // namespace cpabe::os
