// Collects a roster's people and attributes, within a limit on memory.
#pragma once

#include <unordered_map>

#include "roster/roster.hpp"

namespace cpabe::roster {

class RosterBuilder {
 public:
  // The roster's text is held meanwhile, so `text_size` counts against the limit.
  RosterBuilder(Roster& roster, std::size_t text_size) : roster_(roster), memory_(text_size) {}

  // Stores the attribute unless it is known.
  AttributeId intern(policy::Attribute attribute, std::size_t row);
  // The same, and lists it in the report of one of the roster's columns.
  AttributeId intern(policy::Attribute attribute, std::size_t row, std::size_t report);

  const format::Request* intern(const format::Request& request);
  const std::string* intern_id(std::string id);

  // Adds the person and returns null, or returns the earlier person who has that name.
  Person* add_unless_known(const Person& person);
  void add_disabled(const std::string& name);
  void add_attributes(Person& person, std::span<const AttributeId> ids);

  // Removes those who are excluded and repeated attributes, and counts the holders of each.
  void finish();
  void check_key_size(const Person& person) const;

 private:
  // From a hash to the positions of the items that have it, so that no item is stored twice.
  using Index = std::unordered_multimap<std::size_t, std::uint32_t>;

  void charge(std::size_t bytes);

  Roster& roster_;
  std::size_t memory_;
  Index names_, attributes_;
  std::vector<std::vector<bool>> listed_;  // for each column's report, by AttributeId
};

}  // namespace cpabe::roster
