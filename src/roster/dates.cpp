#include "roster/dates.hpp"

#include <charconv>
#include <chrono>
#include <cstdio>

#include "base/text.hpp"

namespace cpabe::roster {
namespace {

// In UTC. Nothing outside the years 1 to 9999.
std::optional<std::string> date_of_unix_time(std::int64_t seconds) {
  if (seconds < -62'135'596'800 || seconds >= 253'402'300'800) return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(
      std::chrono::sys_seconds(std::chrono::seconds(seconds))));
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02u", static_cast<int>(date.year()),
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return text.data();
}

// Active Directory counts tenths of a microsecond from 1601.
std::optional<std::string> date_of_directory_time(std::string_view text,
                                                  std::int64_t more_seconds) {
  constexpr std::int64_t seconds_before_1970 = 11'644'473'600;
  const std::optional<std::uint64_t> number = parse_decimal(text);
  if (!number || text.size() < 17) return std::nullopt;
  return date_of_unix_time(static_cast<std::int64_t>(*number / 10'000'000) - seconds_before_1970 +
                           more_seconds);
}

// Z, or an offset such as -08:00 or +0100.
bool is_time_zone(std::string_view text) {
  if (text == "Z" || text == "z") return true;
  if (text.size() < 5 || (text[0] != '+' && text[0] != '-')) return false;
  return text.size() == 5 ? is_digits(text.substr(1))
                          : text.size() == 6 && text[3] == ':' && is_digits(text.substr(1, 2)) &&
                                is_digits(text.substr(4));
}

std::string with_hyphens(std::string_view digits) {
  return std::string(digits.substr(0, 8)).insert(6, "-").insert(4, "-");
}

// /Date(1615766400000)/, in milliseconds from 1970 and perhaps with a time zone.
std::optional<std::string> date_of_odata(std::string_view text) {
  if (ascii_lower(text.substr(0, 6)) != "/date(" || !text.ends_with(")/")) return std::nullopt;
  const char* const end = text.data() + text.size() - 2;
  std::int64_t count = 0;
  const auto [rest, error] = std::from_chars(text.data() + 6, end, count);
  if (error != std::errc() || (rest != end && !is_time_zone({rest, end}))) return std::nullopt;
  return date_of_unix_time(
      std::chrono::floor<std::chrono::seconds>(std::chrono::milliseconds(count)).count());
}

}  // namespace

std::string_view without_time(std::string_view text) {
  text = policy::without_outer_space(text);
  const std::size_t colon = text.find(':');
  const std::size_t gap = colon == text.npos ? text.npos : text.find_last_of(" T", colon);
  if (gap == text.npos || !is_digits(text.substr(gap + 1, colon - gap - 1))) return text;
  if (text.find_first_not_of("0123456789:.+-ZAPMapm UTC", colon) != text.npos) return text;
  std::string_view date = trimmed(text.substr(0, gap));
  if (date.ends_with(',')) date.remove_suffix(1);
  return !is_digits(date) && policy::reads_as_quantity(date) ? date : text;
}

std::optional<std::string> date_of_timestamp(std::string_view text) {
  if (text.size() <= 10) return std::nullopt;
  if (text.starts_with('/')) return date_of_odata(text);
  // Workday: 2021-03-15-08:00
  if (text[4] == '-' && text[7] == '-' && is_digits(text.substr(0, 4)) &&
      is_time_zone(text.substr(10))) {
    return std::string(text.substr(0, 10));
  }
  // LDAP's generalized time (RFC 4517): 20210315000000.0Z
  const std::size_t zone = text.find_first_not_of("0123456789.");
  if (is_digits(text.substr(0, 10)) && zone != text.npos && is_time_zone(text.substr(zone))) {
    return with_hyphens(text);
  }
  return std::nullopt;
}

std::string as_plain_date(std::string_view text) {
  text = without_time(text);
  if (auto date = date_of_timestamp(text)) return std::move(*date);
  const std::optional<std::uint64_t> number = parse_decimal(text);
  if (number && text.size() == 8) return with_hyphens(text);
  // Active Directory has two values for "never".
  if (text == "0" || text == "9223372036854775807") return "9999-12-31";
  return date_of_directory_time(text, 0).value_or(std::string(text));
}

// The moment is the local midnight that ends the last day. Half a day earlier it is that day in UTC
// too, for every time zone from -11 to +12.
std::optional<std::string> last_day_before(std::string_view directory_time) {
  constexpr std::int64_t half_a_day = 12 * 3600;
  return date_of_directory_time(directory_time, -half_a_day);
}

bool means_no_end(std::string_view date) {
  // parse_date knows every spelling, but not those years. So it is asked about a year in its range.
  for (const auto& [year, day] :
       {std::pair{"9999", "2000-12-31"}, std::pair{"0001", "2000-01-01"}}) {
    const std::size_t at = date.find(year);
    if (at == date.npos) continue;
    try {
      const auto read = policy::parse_date(std::string(date).replace(at, 4, "2000"));
      if (read && policy::format_date(*read) == day) return true;
    } catch (const Error&) {
      return false;
    }
  }
  return false;
}

policy::DateOrder evident_order(std::string_view date) {
  const std::vector<std::string_view> parts = split(date, date.find('/') != date.npos ? '/' : '-');
  if (parts.size() != 3 || parts[2].size() != 4) return policy::DateOrder::unknown;
  const auto first = parse_decimal(parts[0]), second = parse_decimal(parts[1]);
  if (!first || !second) return policy::DateOrder::unknown;
  return *first > 12    ? policy::DateOrder::day_first
         : *second > 12 ? policy::DateOrder::month_first
                        : policy::DateOrder::unknown;
}

policy::Day read_expiry(std::string_view text, const policy::Reading& reading) {
  const std::string plain = policy::normalise(text.substr(0, 256), policy::Case::folded);
  // Databases write the last day of 9999 for "never".
  if (plain == "never" || plain == "9999-12-31") return policy::last_day;
  const std::string hint = "write it with the whole year, as in 2027-03-01, or write 'never'";
  try {
    if (const auto day = policy::read_date(plain, reading)) return *day;
  } catch (const policy::AmbiguousDate& error) {
    throw policy::AmbiguousDate({Reason::invalid, error.what(), hint});
  } catch (const Error& error) {
    throw Error(error.reason(), error.what(), hint);
  }
  throw Error(Reason::invalid, in_quotes(text) + " is not a date", hint);
}

}  // namespace cpabe::roster
