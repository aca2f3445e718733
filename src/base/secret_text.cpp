#include "base/secret_text.hpp"

#include <algorithm>
#include <array>
#include "platform/services.hpp"

namespace cpabe {
namespace {

constexpr std::string_view withheld = "[withheld]";

// One of our keys holds both of these. Either alone may be part of a policy.
constexpr std::string_view protection_field = "\"protection\":", secret_field = "\"secret\":";
constexpr std::array<std::string_view, 4> other_secrets = {
    "AGE-SECRET-KEY-1", "AGE-SECRET-KEY-PQ-1", "AGE-PLUGIN-CPABE-1", "PRIVATE KEY-----"};

// Where the first thing that marks a key begins.
std::size_t start_of_key(std::string_view text) {
  std::size_t start =
      text.find(protection_field) != text.npos ? text.find(secret_field) : text.npos;
  for (const std::string_view mark : other_secrets) start = std::min(start, text.find(mark));
  return start;
}

enum class Character { other, upper, lower, digit, sign };

Character class_of(char c) {
  if (c >= 'A' && c <= 'Z') return Character::upper;
  if (c >= 'a' && c <= 'z') return Character::lower;
  if (c >= '0' && c <= '9') return Character::digit;
  return c == '+' || c == '/' ? Character::sign : Character::other;
}

// In random base64 about 65% of neighbours differ in class, and in a path in CamelCase about 30%.
// Hex, such as a fingerprint, has only one letter case.
bool looks_random(std::string_view run) {
  constexpr std::size_t shortest = 44;  // 32 bytes
  if (run.size() < shortest) return false;
  std::size_t changes = 0, uppers = 0, lowers = 0;
  for (std::size_t i = 1; i < run.size(); ++i) {
    changes += class_of(run[i]) != class_of(run[i - 1]) ? 1 : 0;
    uppers += class_of(run[i]) == Character::upper ? 1 : 0;
    lowers += class_of(run[i]) == Character::lower ? 1 : 0;
  }
  return 5 * changes >= 2 * run.size() && 6 * std::min(uppers, lowers) >= run.size();
}

}  // namespace

bool holds_secret_key(std::string_view text) { return start_of_key(text) != text.npos; }

std::string without_secrets(std::string_view message) {
  const std::size_t key = start_of_key(message);
  std::string safe;
  for (std::string_view rest = message.substr(0, key); !rest.empty();) {
    const auto end = std::find_if(rest.begin(), rest.end(),
                                  [](char c) { return class_of(c) == Character::other; });
    const std::string_view run(rest.begin(), end == rest.begin() ? end + 1 : end);
    safe += looks_random(run) ? withheld : run;
    rest.remove_prefix(run.size());
  }
  if (key != message.npos) safe.append(withheld).append(message.ends_with('\n') ? "\n" : "");
  return safe;
}

std::string name_without_secrets(const std::string& name) {
  // Each of our keys is longer than this in any encoding, and few paths are.
  constexpr std::size_t longest = 400;
  std::string safe = name.size() > longest ? std::string(withheld) : without_secrets(name);
  return safe == name || os::names_something(name) ? name : safe;
}

}  // namespace cpabe
