#include "files/tree/glob.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/nfc.hpp"
#include "base/text.hpp"

namespace cpabe::ops {
namespace {

constexpr std::string_view any_depth = "**";

bool is_literal(std::string_view part) { return part.find_first_of("*?[]\\") == part.npos; }

bool matches_name(const std::string& part, const std::string& name) {
  return fnmatch(part.c_str(), name.c_str(), 0) == 0;
}

// Whether `part` matches every name that `other` does.
bool covers_part(const std::string& part, const std::string& other) {
  if (other == any_depth) return false;
  if (part == other || part == "*") return true;
  if (is_literal(other)) return matches_name(part, other);
  const std::size_t star = part.find('*');
  if (star == part.npos) return false;
  const std::string start = part.substr(0, star), end = part.substr(star + 1);
  return is_literal(start) && is_literal(end) && other.starts_with(start) && other.ends_with(end);
}

// The fewest leading names that the parts match, or more than there are names.
template <class Match>
std::size_t shortest_match(std::span<const std::string> parts, std::span<const std::string> names,
                           Match match) {
  std::vector<char> reached(names.size() + 1);  // by how many names the parts so far have taken
  reached[0] = 1;
  for (const std::string& part : parts) {
    if (part == any_depth) {
      std::fill(std::find(reached.begin(), reached.end(), 1), reached.end(), 1);
      continue;
    }
    for (std::size_t i = names.size(); i > 0; --i) {
      reached[i] = reached[i - 1] != 0 && match(part, names[i - 1]) ? 1 : 0;
    }
    reached[0] = 0;
  }
  return static_cast<std::size_t>(std::find(reached.begin(), reached.end(), 1) - reached.begin());
}

void refuse_if_misleading(std::string_view pattern) {
  const auto refusal = [&](const std::string& fault, const std::string& advice) {
    return Error(Reason::invalid, "the path " + in_quotes(pattern) + " " + fault, advice);
  };
  constexpr std::size_t longest = 4096;
  if (pattern.size() > longest) throw refusal("is too long", "no path is longer than 4,096 bytes");
  if (pattern.find_first_not_of("/.") == pattern.npos) {
    throw refusal("names nothing", "write '*' for every file");
  }
  if (pattern.starts_with('!')) {
    throw refusal("begins with '!'", "for an exception, put a rule for it before this one");
  }
  if (pattern != trimmed(pattern) ||
      std::ranges::any_of(pattern, [](unsigned char c) { return c < ' '; })) {
    throw refusal("has a control character, or a space at one end",
                  "remove it, and separate directories with '/'");
  }
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view rest = pattern.substr(i + 1);
    if (pattern[i] == '\\') {
      // Before '*' it would be an escape, but is far likelier to be Windows' separator.
      if (rest.empty() || std::string_view("!#,?[\\]{} ").find(rest[0]) == rest.npos) {
        throw refusal("has a backslash", "separate directories with '/'; for a real '*' write [*]");
      }
      ++i;
    } else if (pattern[i] == '{' || (pattern[i] == ',' && rest.starts_with(' '))) {
      throw refusal("looks like several patterns",
                    R"(write a list, as in path = ["*.env", "*.pem"], or put a backslash before )"
                    "the brace or the comma");
    } else if (pattern[i] == '[' && rest.find(']') == rest.npos) {
      throw refusal("has a '[' that is never closed", "close it, or put a backslash before it");
    }
  }
}

}  // namespace

std::vector<std::string> names_in_path(std::string_view relative) {
  std::vector<std::string> names;
  for (const std::string_view name : split(relative, '/')) {
    if (name.empty() || name == ".") continue;
    const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
    const auto composed = is_ascii ? std::nullopt : to_nfc(bytes_of(name));
    names.emplace_back(composed ? text_of(*composed) : name);
  }
  return names;
}

Glob::Glob(std::string_view pattern)
    : text_(pattern), parts_(names_in_path(pattern)), only_directories_(pattern.ends_with('/')) {
  refuse_if_misleading(pattern);
  if (std::ranges::count(parts_, "..") != 0) {
    throw Error(Reason::invalid, "the path " + in_quotes(pattern) + " has '..' in it",
                "rules reach only the files below their own directory");
  }
  if (parts_.back() == any_depth) parts_.back() = "*";  // which takes in all that is below, too
  const bool is_anchored = pattern.find('/') < pattern.size() - 1;
  if (!is_anchored) parts_.emplace(parts_.begin(), any_depth);
}

bool Glob::matches(std::span<const std::string> names, bool is_directory) const {
  const std::size_t taken = shortest_match(parts_, names, matches_name);
  return taken < names.size() || (taken == names.size() && (is_directory || !only_directories_));
}

bool Glob::hides(const Glob& later) const {
  if (parts_ == std::vector<std::string>{"*"} && !only_directories_) return true;
  const std::size_t taken = shortest_match(parts_, later.parts_, covers_part);
  return taken < later.parts_.size() ||
         (taken == later.parts_.size() && (later.only_directories_ || !only_directories_));
}

}  // namespace cpabe::ops
