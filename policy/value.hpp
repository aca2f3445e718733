// Names and values as people write them, read into their one stored form and written back.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "policy/date.hpp"
#include "policy/unicode.hpp"

namespace cpabe::policy {

// The numbers are hashed, and so are part of the format. No attribute has the last three kinds.
enum class Kind : std::uint8_t {
  flag = 1,
  text = 2,
  number = 3,
  date = 4,
  serial = 5,
  expiry = 6,
  negation = 7,
};

std::string_view name_of(Kind kind);

struct Value {
  Kind kind = Kind::flag;
  std::string text = {};
  std::uint64_t number = 0;  // or the Day

  friend auto operator<=>(const Value&, const Value&) = default;
};

// The labels by which a policy may name authorities, and how each treats letter case.
using AuthorityLabels = std::map<std::string, Case, std::less<>>;

// How text is to be read.
struct Reading {
  Case letter_case = Case::folded;
  DateOrder date_order = DateOrder::unknown;
  const Clock* clock = nullptr;  // for the word "today", which is refused without one
  const AuthorityLabels* labels = nullptr;
};

// As parse_date, and also "today".
std::optional<Day> read_date(std::string_view text, const Reading& reading);

// These take text with its quotes already removed, and throw if it is not allowed.
std::string read_name(std::string_view written, Case letter_case);
Value read_value(std::string_view written, const Reading& reading);
Value read_text(std::string_view written, Case letter_case);

// Whether read_value would take it for a number or a date, or refuse it as a bad date.
bool reads_as_quantity(std::string_view written);
// Whether text such as -1 or 3.5 was probably meant as a number or a date.
bool resembles_quantity(std::string_view text);

// Whether a spreadsheet or a script wrote it in place of a value: #REF!, System.Object[].
bool is_placeholder(std::string_view text);

bool is_keyword(std::string_view word);

// As it is stored. Only ASCII is allowed, so that no two labels look alike.
std::string read_authority_label(std::string_view written);
bool is_authority_label(std::string_view stored);

// A quote inside is doubled, as in CSV.
std::string in_double_quotes(std::string_view text);
std::string write_word(std::string_view text);  // the same, unless it is one plain word

// Quoted where need be, so that they read back the same, and with no doubt.
std::string write_name(std::string_view name);
std::string write_value(const Value& value);

}  // namespace cpabe::policy
