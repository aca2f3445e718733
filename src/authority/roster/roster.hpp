// A list of people and what each of their keys is to hold.
#pragma once

#include "base/context.hpp"
#include "format/keys/declarations.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::authority {

struct RosterFormat {
  std::string name_column = "name";
  // Each is COLUMN or COLUMN=NAME. Without the list, a roster that has other columns is refused.
  std::optional<std::vector<std::string>> columns;
  policy::Reading reading;
  policy::Day default_expiry = policy::last_day;
};

struct Person {
  std::string place;      // "row 7"
  format::Holder holder;  // with a name, and no serial yet
};

struct Roster {
  std::string name;  // how messages call it
  std::vector<Person> people;
};

// CSV, TSV, JSON or JSON Lines, in any usual encoding. The whole of it is checked.
Roster read_roster(const Context& context, const std::string& path, const RosterFormat& format);
void require_declared(const format::Declarations& declared, const Roster& roster);

// A key's last day: a date, or `never`.
policy::Day read_expiry(std::string_view text, const policy::Reading& reading);

// Of text that looks like a number, and of a last day that has passed.
std::vector<std::string> warnings_about(const format::Holder& holder);

}  // namespace cpabe::authority
