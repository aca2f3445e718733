#include "core/glob.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/nfc.hpp"
#include "base/text.hpp"

namespace cpabe::ops {
namespace {

constexpr std::string_view any_depth = "**";

// Takes one letter off the text. A byte that is not UTF-8 counts as a letter of its own.
char32_t take_letter(std::string_view& text) {
  const CodePoint letter = first_code_point(text);
  const char32_t value =
      letter.value == CodePoint::invalid ? 0x110000 + bytes_of(text)[0] : letter.value;
  text.remove_prefix(letter.size);
  return value;
}

char32_t take_escaped_letter(std::string_view& pattern) {
  if (pattern.size() > 1 && pattern[0] == '\\') pattern.remove_prefix(1);
  return take_letter(pattern);
}

// The classes of POSIX, by Unicode's categories.
bool is_in_class(std::string_view name, char32_t letter) {
  const std::string_view category = utf8proc_category_string(static_cast<utf8proc_int32_t>(letter));
  const bool is_digit = letter >= '0' && letter <= '9';
  if (name == "alpha" || name == "alnum")
    return category[0] == 'L' || (is_digit && name == "alnum");
  if (name == "upper" || name == "lower") return category == (name == "upper" ? "Lu" : "Ll");
  if (name == "digit") return is_digit;
  if (name == "xdigit") return is_digit || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'f');
  if (name == "space" || name == "blank") return category[0] == 'Z' || letter == '\t';
  if (name == "punct") return category[0] == 'P' || category[0] == 'S';
  if (name == "print" || name == "graph")
    return category[0] != 'C' && (name == "print" || category[0] != 'Z');
  return name == "cntrl" && category == "Cc";
}

// Takes off the pattern what stands for one letter, and returns whether this is such a one.
bool take_match(std::string_view& pattern, char32_t letter) {
  if (pattern[0] != '[')
    return pattern[0] == '?' ? (take_letter(pattern), true)
                             : take_escaped_letter(pattern) == letter;
  const bool is_negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  pattern.remove_prefix(is_negated ? 2 : 1);
  bool found = false;
  for (bool is_first = true; !pattern.empty() && (pattern[0] != ']' || is_first);
       is_first = false) {
    if (const std::size_t end = pattern.find(":]", 2);
        pattern.starts_with("[:") && end != pattern.npos) {
      found = is_in_class(pattern.substr(2, end - 2), letter) || found;
      pattern.remove_prefix(end + 2);
      continue;
    }
    char32_t low = take_escaped_letter(pattern), high = low;
    if (pattern.size() > 1 && pattern[0] == '-' && pattern[1] != ']') {
      pattern.remove_prefix(1);
      high = take_escaped_letter(pattern);
    }
    found = found || (low <= letter && letter <= high);
  }
  if (pattern.empty()) return false;  // it is never closed
  pattern.remove_prefix(1);
  return found != is_negated;
}

// Only the last star is ever tried again, so the time is at most the product of the two lengths.
bool matches_name(std::string_view pattern, std::string_view name) {
  std::optional<std::pair<std::string_view, std::string_view>> at_star;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      at_star = {pattern, name};
    } else if (pattern.empty() || !take_match(pattern, take_letter(name))) {
      if (!at_star) return false;
      take_letter(at_star->second);
      std::tie(pattern, name) = *at_star;
    }
  }
  return pattern.find_first_not_of('*') == pattern.npos;
}

// The fewest leading names that the parts match, or more than there are names.
std::size_t shortest_match(std::span<const std::string> parts, std::span<const std::string> names) {
  std::vector<char> reached(names.size() + 1);  // by how many names the parts so far have taken
  reached[0] = 1;
  for (const std::string& part : parts) {
    const auto first = std::ranges::find(reached, 1);
    if (first == reached.end()) break;
    if (part == any_depth) {
      std::fill(first, reached.end(), 1);
      continue;
    }
    for (std::size_t i = names.size(); i > 0; --i) {
      reached[i] = reached[i - 1] != 0 && matches_name(part, names[i - 1]) ? 1 : 0;
    }
    reached[0] = 0;
  }
  return static_cast<std::size_t>(std::ranges::find(reached, 1) - reached.begin());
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
  const std::size_t taken = shortest_match(parts_, names);
  return taken < names.size() || (taken == names.size() && (is_directory || !only_directories_));
}

bool Glob::covers_directory(std::span<const std::string> names) const {
  const std::span<const std::string> parts = parts_;
  return matches(names, true) ||
         (parts.back() == "*" &&
          shortest_match(parts.first(parts.size() - 1), names) <= names.size());
}

std::optional<std::string> Glob::directory() const {
  std::span<const std::string> parts = parts_;
  if (parts[0] == any_depth) parts = parts.subspan(1);
  if (parts.back() == "*") {
    parts = parts.first(parts.size() - 1);
  } else if (!only_directories_) {
    return std::nullopt;
  }
  const std::string path = joined(parts, "/");
  return !path.empty() && path.find_first_of("*?[\\") == path.npos ? std::optional(path)
                                                                   : std::nullopt;
}

std::vector<std::string> Glob::sample() const {
  constexpr char unusual = '\x01';  // no pattern has it
  std::vector<std::string> names;
  for (std::string_view part : parts_) {
    if (part == any_depth) continue;
    std::string& name = names.emplace_back();
    while (!part.empty()) {
      const std::string_view start = part;
      const bool is_wild = part[0] == '*' || part[0] == '?' || part[0] == '[';
      char letter = unusual;
      for (std::string_view tried = start;
           !take_match(tried, letter) && part[0] == '[' && letter < '~'; tried = start)
        ++letter;
      take_match(part, 0);
      const std::size_t escape = start[0] == '\\' ? 1 : 0;
      name += is_wild ? std::string_view(&letter, 1)
                      : start.substr(escape, start.size() - part.size() - escape);
    }
  }
  if (only_directories_) names.emplace_back(1, unusual);
  return names;
}

}  // namespace cpabe::ops
