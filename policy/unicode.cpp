#include "policy/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <numeric>
#include <vector>

#include "base/error.hpp"
#include "base/nfc.hpp"
#include "base/text.hpp"

namespace cpabe::policy {
namespace {

constexpr char32_t non_joiner = 0x200c, joiner = 0x200d;

const utf8proc_property_t& properties(char32_t c) {
  return *utf8proc_get_property(static_cast<utf8proc_int32_t>(c));
}

// Default_Ignorable_Code_Point. The library's flag misses the Hangul fillers in some versions.
bool is_invisible(char32_t c) {
  const bool filler = c == 0x115f || c == 0x1160 || c == 0x3164 || c == 0xffa0;
  return (filler || properties(c).ignorable != 0) && c != joiner && c != non_joiner;
}

std::string mapped(const std::string& text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                 static_cast<utf8proc_ssize_t>(text.size()), &result,
                                 static_cast<utf8proc_option_t>(options));
  if (size < 0) throw std::bad_alloc();  // the text is known to be valid
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  return {result, result + size};
}

// Word processors pair curly quotes in several ways, so any double one closes a double one, and any
// single one a single one.
bool closes(char32_t opening, char32_t c) {
  for (const std::u32string_view curly : {U"\u201c\u201d\u201e", U"\u2018\u2019\u201a"}) {
    if (curly.find(opening) != curly.npos) return curly.find(c) != curly.npos;
  }
  return c == opening;
}

std::u32string code_points(std::string_view text) {
  std::u32string all;
  while (!text.empty()) {
    const CodePoint c = first_code_point(text);
    all += static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(c.value)));
    text.remove_prefix(c.size);
  }
  return all;
}

}  // namespace

bool is_space(char32_t c) {
  if (c == CodePoint::invalid) return false;
  const auto category = properties(c).category;
  return (c >= '\t' && c <= '\r') || category == UTF8PROC_CATEGORY_ZS ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

bool is_word_character(char32_t c) {
  if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) return true;  // these need no look-up
  if (c == CodePoint::invalid) return false;
  if (std::u32string_view(U"_-.@/+\u200c\u200d").find(c) != std::u32string_view::npos) return true;
  const auto category = properties(c).category;
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

bool starts_with_capital(std::string_view text) {
  const char32_t c = first_code_point(text).value;
  return c != CodePoint::invalid && properties(c).category == UTF8PROC_CATEGORY_LU;
}

void refuse_if_forbidden(char32_t c) {
  if (c == CodePoint::invalid) {
    throw Error(Reason::invalid, "the text is not valid UTF-8", "type it or save it as UTF-8");
  }
  const auto category = properties(c).category;
  const char* const fault = category == UTF8PROC_CATEGORY_CC && !is_space(c) ? "a control character"
                            : category == UTF8PROC_CATEGORY_CN               ? "not assigned"
                            : is_invisible(c) ? "an invisible character"
                                              : nullptr;
  if (fault == nullptr) return;
  std::array<char, 16> name;
  std::snprintf(name.data(), name.size(), "U+%04X", static_cast<unsigned>(c));
  throw Error(Reason::invalid, std::string(name.data()) + " is " + fault + ", and is not allowed",
              "remove it; if the text was pasted, type it instead");
}

std::string_view without_outer_space(std::string_view text) {
  const auto is_visible_ascii = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back())))
    return text;
  std::size_t start = text.size(), end = text.size();
  for (std::size_t at = 0; at < text.size();) {
    const CodePoint c = first_code_point(text.substr(at));
    if (!is_space(c.value)) {
      start = std::min(start, at);
      end = at + c.size;
    }
    at += c.size;
  }
  return text.substr(start, end - start);
}

std::string normalise(std::string_view text, Case letter_case) {
  std::string plain;
  bool ascii = true;
  for (text = without_outer_space(text); !text.empty();) {
    const CodePoint c = first_code_point(text);
    if (c.value > ' ' && c.value <= '~') {  // the common case needs no look-up
      plain += text[0];
      text.remove_prefix(1);
      continue;
    }
    refuse_if_forbidden(c.value);
    if (is_space(c.value)) {
      if (plain.back() != ' ') plain += ' ';
    } else if (c.value == U'\u2019' || c.value == U'\u2018') {
      plain += '\'';
    } else {
      plain += text.substr(0, c.size);
      ascii = ascii && c.size == 1;
    }
    text.remove_prefix(c.size);
  }
  if (ascii) return letter_case == Case::folded ? ascii_lower(plain) : plain;
  // Three passes: in one, the library would fold U+0345 before it had put the marks in order.
  if (letter_case == Case::folded) {
    plain = mapped(mapped(plain, UTF8PROC_STABLE | UTF8PROC_DECOMPOSE), UTF8PROC_CASEFOLD);
  }
  return std::string(text_of(to_nfc(bytes_of(plain)).value()));
}

bool is_quote(char32_t c) {
  constexpr std::u32string_view quotes = U"\"'\u201c\u201d\u201e\u2018\u2019\u201a";
  return quotes.find(c) != quotes.npos;
}

std::optional<Quotation> read_quotation(std::string_view text) {
  const CodePoint opening = first_code_point(text);
  if (!is_quote(opening.value)) return std::nullopt;
  std::string content;
  for (std::size_t at = opening.size; at < text.size();) {
    const CodePoint c = first_code_point(text.substr(at));
    const std::string_view bytes = text.substr(at, c.size);
    at += c.size;
    if (closes(opening.value, c.value)) {
      if (!text.substr(at).starts_with(bytes)) return Quotation{content, at};
      at += c.size;
    }
    content += bytes;
  }
  return std::nullopt;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const std::u32string x = code_points(a), y = code_points(b);
  std::vector<std::size_t> before(y.size() + 1), last(y.size() + 1), row(y.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= x.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= y.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (x[i - 1] != y[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::optional<std::string> closest(const std::string& word, std::span<const std::string> choices) {
  std::optional<std::string> best;
  std::size_t least = std::min<std::size_t>(word.size() / 3, 2) + 1;
  for (const std::string& choice : choices) {
    const bool abbreviates = word.size() >= 3 && choice.starts_with(word);
    const std::size_t distance = abbreviates ? 1 : edit_distance(word.substr(0, 256), choice);
    if (distance >= least) continue;
    least = distance;
    best = choice;
  }
  return best;
}

bool is_near_miss(std::string_view a, std::string_view b) {
  const std::size_t shorter = std::min(a.size(), b.size()), longer = std::max(a.size(), b.size());
  const std::size_t slips = shorter >= 8 ? 2 : longer >= 4 ? 1 : 0;
  constexpr std::size_t longest_worth_comparing = 128;
  if (a == b || longer > longest_worth_comparing || longer - shorter > 4 * slips) return false;
  return edit_distance(a, b) <= slips;
}

std::string without_quotes(std::string_view text) {
  const auto quotation = read_quotation(text);
  return quotation && quotation->size == text.size() ? quotation->content : std::string(text);
}

}  // namespace cpabe::policy
