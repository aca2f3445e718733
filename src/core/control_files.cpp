#include "core/control_files.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace cpabe::ops {
namespace {

// HFS+ leaves these out when it compares names.
bool is_ignored_in_names(char32_t c) {
  return (c >= 0x200c && c <= 0x200f) || (c >= 0x202a && c <= 0x202e) ||
         (c >= 0x206a && c <= 0x206f) || c == 0xfeff;
}

}  // namespace

bool belongs_to_git(std::string_view name) {
  constexpr std::array names = {".git", ".gitignore", ".gitattributes", ".gitmodules"};
  return std::ranges::count(names, name) != 0;
}

bool governs_other_files(std::string_view name) {
  std::string plain;
  for (name = name.substr(0, name.find(':')); !name.empty();) {  // what follows is a stream of NTFS
    const CodePoint letter = first_code_point(name);
    if (!is_ignored_in_names(letter.value)) plain += name.substr(0, letter.size);
    name.remove_prefix(letter.size);
  }
  plain = ascii_lower(std::string_view(plain).substr(0, plain.find_last_not_of(". ") + 1));
  return belongs_to_git(plain) || plain == "git~1" || plain == rules_file_name;
}

}  // namespace cpabe::ops
