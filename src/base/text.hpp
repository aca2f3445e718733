// UTF-8, and text from outside made safe to print.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cpabe {

struct CodePoint {
  static constexpr char32_t invalid = 0xffffffff;

  char32_t value;
  std::size_t size;  // in bytes; 1 for an invalid byte, 0 at the end of the text
};

CodePoint first_code_point(std::string_view text);
bool is_utf8(std::string_view text);

// Escapes whatever could move a terminal's cursor, hide or reorder text, or is not UTF-8.
std::string printable(std::string_view text);
// The same between quotes, and cut short if it is long.
std::string in_quotes(std::string_view text, std::size_t longest = 72);

// As one word for sh(1).
std::string quoted_for_shell(std::string_view text);

// In terminal columns.
std::size_t display_width(std::string_view text);

std::string_view trimmed(std::string_view text);  // of ASCII white space
std::string ascii_lower(std::string_view text);
bool is_digits(std::string_view text);  // ASCII, and at least one

// Decimal digits alone, so 010 is ten and -1 is nothing.
std::optional<std::uint64_t> parse_decimal(std::string_view text);

// At least one piece, which may be empty.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string to_hex(std::span<const std::uint8_t> bytes);
std::string joined(std::span<const std::string> items, std::string_view separator);
std::string with_commas(std::uint64_t number);
std::string counted(std::uint64_t number, std::string_view noun);  // "1 row", "2,000 rows"
std::string size_in_words(std::uint64_t bytes);                    // "812 bytes", "1.5 MiB"

}  // namespace cpabe
