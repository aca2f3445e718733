#include "base/text.hpp"

#include <sodium/utils.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>

namespace cpabe {
namespace {

bool is_safe_to_print(char32_t c) {
  if (c == CodePoint::invalid) return false;
  if (c == 0x200c || c == 0x200d) return true;  // the joiners are part of some scripts' spelling
  const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(c));
  return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
         category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

}  // namespace

CodePoint first_code_point(std::string_view text) {
  if (text.empty()) return {0, 0};
  if (const auto byte = static_cast<unsigned char>(text[0]); byte < 0x80) return {byte, 1};
  utf8proc_int32_t value = 0;
  const auto size = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
      static_cast<utf8proc_ssize_t>(std::min<std::size_t>(text.size(), 4)), &value);
  if (size <= 0) return {CodePoint::invalid, 1};
  return {static_cast<char32_t>(value), static_cast<std::size_t>(size)};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const CodePoint c = first_code_point(text);
    if (c.value == CodePoint::invalid) return false;
    text.remove_prefix(c.size);
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const CodePoint c = first_code_point(text);
    if (is_safe_to_print(c.value)) {
      safe += text.substr(0, c.size);
    } else {
      std::array<char, 16> escape;
      const unsigned value = c.size == 1 ? static_cast<unsigned char>(text[0]) : c.value;
      std::snprintf(escape.data(), escape.size(), c.size == 1 ? "\\x%02x" : "\\u{%x}", value);
      safe += escape.data();
    }
    text.remove_prefix(c.size);
  }
  return safe;
}

std::string in_quotes(std::string_view text, std::size_t longest) {
  std::size_t size = 0;
  while (size < std::min(text.size(), longest)) size += first_code_point(text.substr(size)).size;
  return "'" + printable(text.substr(0, size)) + (size < text.size() ? "...'" : "'");
}

std::string quoted_for_shell(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const CodePoint c = first_code_point(text);
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(c.value));
    text.remove_prefix(c.size);
  }
  return width;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\v\f";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<std::uint64_t> parse_decimal(std::string_view text) {
  std::uint64_t value = 0;
  if (!is_digits(text)) return std::nullopt;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    return std::nullopt;
  }
  return value;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return pieces;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  std::string hex(2 * bytes.size() + 1, '\0');
  sodium_bin2hex(hex.data(), hex.size(), bytes.data(), bytes.size());
  hex.pop_back();  // the terminating NUL
  return hex;
}

std::string joined(std::span<const std::string> items, std::string_view separator) {
  std::string all;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) all += separator;
    all += items[i];
  }
  return all;
}

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return with_commas(number) + " " + std::string(noun) + (number == 1 ? "" : "s");
}

std::string size_in_words(std::uint64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024; ++unit) size /= 1024;
  std::array<char, 32> words;
  std::snprintf(words.data(), words.size(), "%.1f %s", size, units[unit]);
  return words.data();
}

}  // namespace cpabe
