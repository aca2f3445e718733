// Dates, as days from 1900-01-01.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace cpabe {
class Clock;
}

namespace cpabe::policy {

using Day = std::uint64_t;

// 2199-12-31: three centuries, in which 1900 and 2100 are no leap years and 2000 is one.
inline constexpr Day last_day = 300 * 365 + 73 - 1;

// How to read 03/04/2027.
enum class DateOrder { unknown, day_first, month_first };

// What parse_date throws where a DateOrder would settle it.
struct AmbiguousDate : Error {
  explicit AmbiguousDate(const Error& error) : Error(error) {}
};

// In UTC. Throws if the clock is outside the years that a Day can hold.
Day today(const Clock& clock);

std::string format_date(Day day);  // 2027-03-01

// Nothing if the text is not written like a date. Throws if it is, but is ambiguous, impossible or
// out of range.
std::optional<Day> parse_date(std::string_view text, DateOrder order = DateOrder::unknown);

// Only what format_date writes.
std::optional<Day> parse_stored_date(std::string_view text);

// Whether it begins like one, as with a short year or a time of day.
bool resembles_date(std::string_view text);

// The length of a date such as `1 March 2027` at the start of the text, or zero.
std::size_t spelled_date_length(std::string_view text);

}  // namespace cpabe::policy
