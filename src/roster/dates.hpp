// Dates as spreadsheets, databases and directories export them.
#pragma once

#include "policy/value.hpp"

namespace cpabe::roster {

// The date of "2027-03-01 10:00" and the like. Any other text is returned as it is, but trimmed.
std::string_view without_time(std::string_view text);

// The date as YYYY-MM-DD, if the text is an OData, LDAP or Workday time.
std::optional<std::string> date_of_timestamp(std::string_view text);

// Also of an Active Directory time, of YYYYMMDD and of the forms of without_time. Only a column
// that is known to hold dates can be read so, because some of these are numbers too.
std::string as_plain_date(std::string_view text);

// The last day of an account that expires at this Active Directory time, if the text is one.
std::optional<std::string> last_day_before(std::string_view directory_time);

// Whether it is a date that systems write for "no end": the last or the first day that they have.
bool means_no_end(std::string_view date);

// The order that a date such as 25/03/2027 must have, and `unknown` for any other text.
policy::DateOrder evident_order(std::string_view date);

// A key's last day: a date, or `never`.
policy::Day read_expiry(std::string_view text, const policy::Reading& reading);

}  // namespace cpabe::roster
