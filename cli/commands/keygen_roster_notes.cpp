#include "cli/commands/keygen_roster_notes.hpp"

#include <map>
#include <set>

#include "base/text.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

using roster::AttributeId;
using roster::ColumnReport;
using roster::Role;
using roster::Roster;

// A column with more values than this holds ids or the like, and a few of them are enough.
constexpr std::size_t most_values_listed = 200, sample_size = 10;

std::size_t number_to_list(std::size_t values) {
  return values <= most_values_listed ? values : sample_size;
}

void note_count(std::size_t people, const std::string& value) {
  const std::string count = with_commas(people);
  note(std::string(9 - std::min<std::size_t>(count.size(), 9), ' ') + count + "  " +
       printable(value));
}

void note_unlisted(std::size_t values) {
  if (values > most_values_listed)
    note("           and " + counted(values - sample_size, "more value"));
}

void note_last_days(const Roster& roster) {
  std::map<policy::Day, std::size_t> people;
  for (const roster::Person& person : roster.people) ++people[person.expires];
  auto entry = people.begin();
  for (std::size_t i = 0; i < number_to_list(people.size()); ++i, ++entry) {
    note_count(entry->second,
               entry->first == policy::last_day ? "never" : policy::format_date(entry->first));
  }
  note_unlisted(people.size());
}

// The most widely held come first.
void note_values(const Roster& roster, std::vector<AttributeId> ids) {
  const std::size_t listed = number_to_list(ids.size());
  std::partial_sort(ids.begin(), ids.begin() + static_cast<std::ptrdiff_t>(listed), ids.end(),
                    [&](AttributeId a, AttributeId b) {
                      return std::pair(roster.attributes[b].holders, a) <
                             std::pair(roster.attributes[a].holders, b);
                    });
  for (const AttributeId id : std::span(ids).first(listed)) {
    note_count(roster.attributes[id].holders, to_string(roster.attributes[id].attribute));
  }
  note_unlisted(ids.size());
}

std::string kinds_in(const Roster& roster, const ColumnReport& column) {
  std::set<policy::Kind> kinds;
  for (const AttributeId id : column.attributes)
    kinds.insert(roster.attributes[id].attribute.value.kind);
  std::vector<std::string> names;
  for (const policy::Kind kind : kinds) names.emplace_back(name_of(kind));
  return names.empty() ? "nothing" : joined(names, " and ");
}

void note_column(const Roster& roster, const ColumnReport& column) {
  const std::string start = "column " + in_quotes(column.heading) + " gives ";
  if (column.role == Role::name) {
    return note(start + "the keys' names: " + counted(roster.people.size(), "name"));
  }
  if (column.role == Role::request) {
    return note(start + counted(roster.requests.size(), "request") + " for " +
                counted(roster.people.size(), "name"));
  }
  if (column.role == Role::person)
    return note(start + "the people's ids: " + counted(roster.ids.size(), "id"));
  if (column.role == Role::last_day) {
    note(start + "the keys' last days; people with each:");
    return note_last_days(roster);
  }
  note(start +
       (column.role == Role::values ? "the attribute " + in_quotes(column.attribute_name)
                                    : "whole attributes") +
       ", read as " + kinds_in(roster, column) +
       (column.attributes.empty() ? "" : "; people with each value:"));
  note_values(roster, column.attributes);
}

}  // namespace

void note_reading(const Roster& roster, bool has_conditions, bool in_full) {
  if (has_conditions) {
    note("--where left out " + with_commas(roster.rows_left_out) + " of " +
         counted(roster.rows, "row"));
  }
  if (roster.rows_merged > 0) {
    note("--merge joined " + counted(roster.rows_merged, "row") + " to an earlier one" +
         (roster.last_days_differ ? "; where their last days differ, the key gets the earliest"
                                  : ""));
  }
  for (const ColumnReport& column : roster.columns) {
    if (in_full && (column.objects_ignored == 0 || !column.attributes.empty()))
      note_column(roster, column);
    const std::string start = "column " + in_quotes(column.heading) + ": ";
    if (column.objects_ignored > 0) {
      note(start + "its object is not read, in " + counted(column.objects_ignored, "row") +
           ", because --columns does not list it");
    }
    if (column.cells_split > 0) {
      note(start + "split " + counted(column.cells_split, "cell") + ", such as " +
           in_quotes(column.split_example) + " in " + roster.place(column.split_row) + " at " +
           in_quotes(column.separator) + "; --split sets the separators");
    }
    if (column.cells_without_match > 0) {
      note(start + "--extract found nothing in " + counted(column.cells_without_match, "cell"));
    }
  }
  if (!in_full || roster.unread_columns.empty()) return;
  std::vector<std::string> names;
  for (const std::string& name :
       std::span(roster.unread_columns)
           .first(std::min(roster.unread_columns.size(), most_values_listed))) {
    names.push_back(in_quotes(name));
  }
  note("columns that are not read: " + joined(names, ", ") +
       (names.size() < roster.unread_columns.size() ? ", ..." : ""));
}

}  // namespace cpabe::cli
