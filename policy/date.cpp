#include "policy/date.hpp"

#include <array>
#include <chrono>
#include <cstdio>

#include "base/context.hpp"
#include "base/text.hpp"

namespace cpabe::policy {
namespace {

namespace chrono = std::chrono;

constexpr chrono::sys_days first_day = chrono::year(1900) / 1 / 1;
static_assert(first_day + chrono::days(last_day) == chrono::sys_days(chrono::year(2199) / 12 / 31));

// Three runs of digits or of letters, and what stands between them.
struct Fields {
  std::array<std::string, 3> field;
  std::array<std::string_view, 2> separator;
  std::size_t length = 0;
};

std::optional<Fields> leading_fields(std::string_view text) {
  text = text.substr(0, 40);
  Fields fields;
  const auto is_letter_or_digit = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  const auto is_separator = [](char c) {
    return std::string_view(" \t-/.,").find(c) != std::string_view::npos;
  };
  const auto take = [&](const auto& is_wanted) {
    const std::string_view rest = text.substr(fields.length);
    const std::string_view run = rest.substr(
        0, static_cast<std::size_t>(std::ranges::find_if_not(rest, is_wanted) - rest.begin()));
    fields.length += run.size();
    return run;
  };
  for (std::size_t i = 0; i < 3; ++i) {
    fields.field[i] = ascii_lower(take(is_letter_or_digit));
    if (fields.field[i].empty()) return std::nullopt;
    if (i < 2) fields.separator[i] = take(is_separator);
  }
  return fields;
}

std::optional<unsigned> month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> months = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (unsigned i = 0; i < months.size(); ++i) {
    if (word == months[i] || word == months[i].substr(0, 3)) return i + 1;
  }
  return word == "sept" ? std::optional(9U) : std::nullopt;
}

std::optional<unsigned> digits(std::string_view word, std::size_t fewest, std::size_t most) {
  if (!is_digits(word) || word.size() < fewest || word.size() > most) return std::nullopt;
  return static_cast<unsigned>(*parse_decimal(word));
}

std::optional<unsigned> ordinal(std::string_view word) {
  for (const std::string_view suffix : {"st", "nd", "rd", "th"}) {
    if (word.ends_with(suffix)) return digits(word.substr(0, word.size() - 2), 1, 2);
  }
  return digits(word, 1, 2);
}

struct Written {
  unsigned year, month, day;
  bool either_order = false;
};

std::optional<Written> spelled(const Fields& fields) {
  const auto& [first, second, third] = fields.field;
  const auto year = digits(third, 4, 4);
  if (year && month_named(second) && ordinal(first)) {
    return Written{*year, *month_named(second), *ordinal(first)};
  }
  if (year && month_named(first) && ordinal(second)) {
    return Written{*year, *month_named(first), *ordinal(second)};
  }
  if (digits(first, 4, 4) && month_named(second) && ordinal(third)) {
    return Written{*digits(first, 4, 4), *month_named(second), *ordinal(third)};
  }
  return std::nullopt;
}

std::optional<Written> numeric(const Fields& fields, DateOrder order) {
  const auto& [first, second, third] = fields.field;
  const std::string_view separator = fields.separator[0];
  const bool dotted = separator == "." || separator == ". ";
  const auto middle = digits(second, 1, 2);
  if (!middle || separator != fields.separator[1]) return std::nullopt;
  if (!dotted && separator != "-" && separator != "/") return std::nullopt;
  if (digits(first, 4, 4) && digits(third, 1, 2)) {
    return Written{*digits(first, 4, 4), *middle, *digits(third, 1, 2)};
  }
  if (digits(first, 1, 2) && digits(third, 4, 4)) {
    return Written{*digits(third, 4, 4), *middle, *digits(first, 1, 2),
                   !dotted || order == DateOrder::month_first};
  }
  return std::nullopt;
}

}  // namespace

Day today(const Clock& clock) {
  const auto days = chrono::floor<chrono::days>(clock.now()) - first_day;
  if (days.count() < 0 || static_cast<Day>(days.count()) > last_day) {
    throw Error(Reason::system, "the system's date is not between 1900 and 2199", "set the clock");
  }
  return static_cast<Day>(days.count());
}

std::string format_date(Day day) {
  const chrono::year_month_day date(first_day + chrono::days(day));
  std::array<char, 24> text;
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02u", static_cast<int>(date.year()),
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return text.data();
}

std::optional<Day> parse_date(std::string_view text, DateOrder order) {
  const auto fields = leading_fields(text);
  if (!fields || fields->length != text.size()) return std::nullopt;
  auto written = numeric(*fields, order);
  if (!written) written = spelled(*fields);
  if (!written) return std::nullopt;

  auto& [year, month, day, either_order] = *written;
  const bool in_range = year >= 1900 && year <= 2199;
  const auto refusal = [&](const std::string& fault) {
    return Error(
        Reason::invalid, in_quotes(text) + fault,
        "write a date as YYYY-MM-DD; if this is no date, write text(" + printable(text) + ")");
  };
  if (either_order) {
    if (order == DateOrder::unknown && in_range && day <= 12 && month <= 12 && day != month) {
      throw AmbiguousDate(refusal(" is ambiguous: the day or the month may come first"));
    }
    if (order == DateOrder::month_first || (order == DateOrder::unknown && month > 12)) {
      std::swap(day, month);
    }
  }
  const chrono::year_month_day date(chrono::year(static_cast<int>(year)), chrono::month{month},
                                    chrono::day{day});
  if (!in_range && !date.ok()) return std::nullopt;  // a part number, more likely
  if (!in_range) throw refusal(" is outside the years 1900 to 2199");
  if (!date.ok()) throw refusal(" is an impossible date");
  return static_cast<Day>((chrono::sys_days(date) - first_day).count());
}

std::optional<Day> parse_stored_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto year = parse_decimal(text.substr(0, 4)), month = parse_decimal(text.substr(5, 2)),
             day = parse_decimal(text.substr(8));
  if (!year || !month || !day || *year < 1900 || *year > 2199) return std::nullopt;
  const chrono::year_month_day date =
      chrono::year(static_cast<int>(*year)) / static_cast<int>(*month) / static_cast<int>(*day);
  if (!date.ok()) return std::nullopt;
  return static_cast<Day>((chrono::sys_days(date) - first_day).count());
}

bool resembles_date(std::string_view text) {
  const auto fields = leading_fields(text);
  if (!fields) return false;
  const std::string_view rest = text.substr(fields->length);
  if (rest.starts_with('.') && is_digits(rest.substr(1, 1))) return false;  // as in 10.0.0.1
  const auto is_part = [](const std::string& field) {
    return ordinal(field) || month_named(field) || digits(field, 4, 4);
  };
  const auto& [first, second, third] = fields->field;
  return is_part(first) && is_part(second) &&
         is_part(third.substr(0, third.find('t')));  // T begins a time
}

std::size_t spelled_date_length(std::string_view text) {
  const auto fields = leading_fields(text);
  if (!fields || !spelled(*fields)) return 0;
  // A comma belongs to the date only in `March 1, 2027`. Elsewhere it separates the items of a
  // list.
  const auto has_comma = [](std::string_view gap) { return gap.find(',') != gap.npos; };
  if (has_comma(fields->separator[0])) return 0;
  if (has_comma(fields->separator[1]) && !month_named(fields->field[0])) return 0;
  return fields->length;
}

}  // namespace cpabe::policy
