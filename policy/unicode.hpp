// Characters in names and values: which are allowed, and when two spellings are the same.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cpabe::policy {

enum class Case { folded, sensitive };

bool is_space(char32_t c);
bool is_word_character(char32_t c);
bool starts_with_capital(std::string_view text);

// Throws for a character that nobody could see or tell apart.
void refuse_if_forbidden(char32_t c);

std::string_view without_outer_space(std::string_view text);

// Trims, collapses white space, straightens apostrophes, and applies NFC(casefold(NFD(text))) or
// NFC alone.
std::string normalise(std::string_view text, Case letter_case);

struct Quotation {
  std::string content;
  std::size_t size;  // of all that was read, with the quotes
};

bool is_quote(char32_t c);

// Nothing if `text` does not start with a quote, or if that is never closed.
std::optional<Quotation> read_quotation(std::string_view text);
// What is inside the quotes if they enclose the whole text, and otherwise the text.
std::string without_quotes(std::string_view text);

// Whether a slip of the finger or of the shift key would turn one into the other.
bool is_near_miss(std::string_view a, std::string_view b);
// The choice that `word` was probably meant to be.
std::optional<std::string> closest(const std::string& word, std::span<const std::string> choices);
// Insertions, deletions, changes and swaps of characters.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace cpabe::policy
