// A list of people and what each of their keys is to hold.
#pragma once

#include <deque>
#include <set>

#include "format/keys/request.hpp"
#include "format/keys/secret_key.hpp"
#include "io/stream.hpp"
#include "roster/format.hpp"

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
  bool is_doubted = false;                   // then nothing but the name can be relied on
  std::uint16_t excluded_by = 0;             // only while reading; see RowFilter::Verdict
  const format::Request* request = nullptr;  // in Roster::requests
  const std::string* id = nullptr;           // in Roster::ids
};

enum class Role { name, request, person, last_day, whole_attributes, values };

// How a column was read.
struct ColumnReport {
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
  std::deque<std::string> disabled;  // the names in rows that are left out as disabled accounts
  std::deque<RosterAttribute> attributes;
  std::set<format::Request> requests;
  std::set<std::string> ids;  // of people

  std::vector<Error> doubts;      // about single rows
  std::size_t nameless_rows = 0;  // these are doubted too, and may be anybody's

  std::vector<ColumnReport> columns;
  std::vector<std::string> unread_columns;
  std::size_t rows = 0, rows_left_out = 0, rows_merged = 0;
  bool last_days_differ = false;  // among the merged rows of someone

  std::string place(std::size_t row) const { return row_word + " " + std::to_string(row); }
  // With no serial yet.
  format::Holder holder_of(const Person& person) const;
};

// There are doubts about the file or its columns. It reads as the first of them.
struct Refusal : Error {
  explicit Refusal(std::vector<Error> all) : Error(all.at(0)), doubts(std::move(all)) {}

  std::vector<Error> doubts;  // those about single rows come last
};

// CSV, TSV, JSON or JSON Lines. The whole of it is checked. `name` is how messages call the file.
Roster read_roster(io::Source& file, const std::string& name, RosterFormat format,
                   policy::Day today);

}  // namespace cpabe::roster
