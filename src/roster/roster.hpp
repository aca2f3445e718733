// A list of people and what each of their keys is to hold.
#pragma once

#include <deque>
#include <map>

#include "roster/format.hpp"
#include "base/context.hpp"
#include "format/keys/declarations.hpp"
#include "format/keys/request.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::roster {

// A position in Roster::attributes. Each attribute is stored once, so that a million people fit in
// memory.
using AttributeId = std::uint32_t;

struct RosterAttribute {
  policy::Attribute attribute;
  std::uint32_t first_row = 0;  // 0 if everybody gets it
  std::uint32_t holders = 0;
};

struct Person {
  std::string name;
  std::vector<AttributeId> attributes;
  policy::Day expires;
  std::uint32_t row;                         // the first, if several were merged
  const format::Request* request = nullptr;  // in Roster::requests
  const std::string* id = nullptr;           // in Roster::ids
};

// How a column was read.
struct ColumnReport {
  enum class Role { name, request, person, last_day, whole_attributes, values };

  std::string heading;
  Role role;
  std::string attribute_name = {};  // of its values
  std::vector<AttributeId> attributes = {};

  std::size_t cells_split = 0, cells_without_match = 0;
  std::size_t objects_ignored = 0;  // because the column was not listed
  // The first cell that was split, and the separator at which.
  std::string split_example = {}, separator = {};
  std::size_t split_row = 0;
};

struct Roster {
  std::string name;      // how messages call it
  std::string row_word;  // "row" or "line"
  policy::Day today = 0;
  std::deque<Person> people;
  std::deque<RosterAttribute> attributes;
  std::map<format::Request, std::uint32_t> requests;  // with the first row of each
  std::map<std::string, std::uint32_t> ids;           // of people, likewise

  std::vector<ColumnReport> columns;
  std::vector<std::string> unread_columns;
  std::size_t rows = 0, rows_left_out = 0;
  bool has_conditions = false;

  std::string place(std::size_t row) const { return row_word + " " + std::to_string(row); }
  // With no serial yet.
  format::Holder holder_of(const Person& person) const;
};

// CSV, TSV, JSON or JSON Lines. The whole of it is checked.
Roster read_roster(const Context& context, const std::string& path, const RosterFormat& format);
void require_declared(const format::Declarations& declared, const Roster& roster);

// What to tell someone whose key ends before it is issued.
std::string past_last_day_warning(policy::Day last_day);

}  // namespace cpabe::roster
