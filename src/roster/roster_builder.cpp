#include "roster/roster_builder.hpp"

#include <utility>

#include "base/text.hpp"
#include "format/keys/key_name.hpp"
#include "policy/limits.hpp"
#include "roster/limits.hpp"

namespace cpabe::roster {
namespace {

// Memory is estimated for a 64-bit system, so that the limit is the same everywhere.
constexpr std::size_t person_bytes = 128, attribute_bytes = 152, request_bytes = 80,
                      name_bytes = 32, allocation_overhead = 24;

std::size_t heap_bytes(const std::string& text) {
  constexpr std::size_t longest_inline = 15;
  return text.size() > longest_inline ? text.size() + allocation_overhead : 0;
}

std::size_t hash_of(const policy::Attribute& attribute) {
  const std::hash<std::string> hash;
  const auto number =
      static_cast<std::size_t>(attribute.value.number ^ attribute.value.number >> 32);
  return (hash(attribute.name) * 31 + hash(attribute.value.text)) * 31 + number;
}

}  // namespace

void RosterBuilder::charge(std::size_t bytes) {
  memory_ += bytes;
  if (memory_ <= max_roster_memory) return;
  throw Error(Reason::roster_too_large,
              "a roster's text, names and attributes may take at most " +
                  size_in_words(max_roster_memory) + " of memory",
              "leave out the columns in which everybody has a different value");
}

AttributeId RosterBuilder::intern(policy::Attribute attribute, std::size_t row) {
  const std::size_t hash = hash_of(attribute);
  for (auto [entry, end] = attributes_.equal_range(hash); entry != end; ++entry) {
    if (roster_.attributes[entry->second].attribute == attribute) return entry->second;
  }
  charge(attribute_bytes + heap_bytes(attribute.name) + heap_bytes(attribute.value.text));
  attribute.name.shrink_to_fit();
  attribute.value.text.shrink_to_fit();
  const auto id = static_cast<AttributeId>(roster_.attributes.size());
  roster_.attributes.push_back({std::move(attribute), static_cast<std::uint32_t>(row)});
  attributes_.emplace(hash, id);
  return id;
}

AttributeId RosterBuilder::intern(policy::Attribute attribute, std::size_t row,
                                  std::size_t report) {
  const AttributeId id = intern(std::move(attribute), row);
  listed_.resize(roster_.columns.size());
  std::vector<bool>& listed = listed_[report];
  if (id >= listed.size()) {
    const std::size_t size = 2 * (std::size_t{id} + 1);
    charge((size - listed.size()) / 8);
    listed.resize(size);
  }
  if (!listed[id]) {
    charge(2 * sizeof id);  // a vector grows by doubling
    roster_.columns[report].attributes.push_back(id);
    listed[id] = true;
  }
  return id;
}

const format::Request* RosterBuilder::intern(const format::Request& request) {
  const auto [entry, is_new] = roster_.requests.insert(request);
  if (is_new) charge(request_bytes);
  return &*entry;
}

const std::string* RosterBuilder::intern_id(std::string id) {
  const auto [entry, is_new] = roster_.ids.insert(std::move(id));
  if (is_new) charge(request_bytes + heap_bytes(*entry));
  return &*entry;
}

Person* RosterBuilder::add_unless_known(const Person& person) {
  const std::string key = format::comparable_name(person.name);
  const std::size_t hash = std::hash<std::string>()(key);
  for (auto [entry, end] = names_.equal_range(hash); entry != end; ++entry) {
    Person& earlier = roster_.people[entry->second];
    if (format::comparable_name(earlier.name) == key) return &earlier;
  }
  charge(person_bytes + heap_bytes(person.name) + allocation_overhead +
         person.attributes.size() * sizeof(AttributeId));
  names_.emplace(hash, static_cast<std::uint32_t>(roster_.people.size()));
  roster_.people.push_back(person);
  return nullptr;
}

void RosterBuilder::add_disabled(const std::string& name) {
  charge(name_bytes + heap_bytes(name));
  roster_.disabled.push_back(name);
}

void RosterBuilder::add_attributes(Person& person, std::span<const AttributeId> ids) {
  charge(3 * ids.size_bytes());  // while a vector doubles, it has the old items too
  person.attributes.insert(person.attributes.end(), ids.begin(), ids.end());
}

void RosterBuilder::finish() {
  names_ = Index();
  attributes_ = Index();
  std::erase_if(roster_.people, [](const Person& person) { return person.excluded_by != 0; });
  std::vector<const Person*> last_holder(roster_.attributes.size());
  for (Person& person : roster_.people) {
    std::erase_if(person.attributes, [&](AttributeId id) {
      return std::exchange(last_holder[id], &person) == &person;
    });
    for (const AttributeId id : person.attributes) ++roster_.attributes[id].holders;
  }
}

void RosterBuilder::check_key_size(const Person& person) const {
  // Counting exactly is slow, so it is done only for a key that may be too large.
  constexpr std::size_t most_for_a_number = 71;
  std::size_t bound = 2 * most_for_a_number;  // the serial and the last day
  for (const AttributeId id : person.attributes) {
    const policy::Kind kind = roster_.attributes[id].attribute.value.kind;
    bound += kind == policy::Kind::flag || kind == policy::Kind::text ? 1 : most_for_a_number;
  }
  if (bound <= policy::max_key_parts) return;
  policy::Credentials longest{{}, policy::largest_value(policy::Kind::serial), person.expires};
  // Each attribute takes a part, so these are enough to pass the limit.
  const std::size_t count = std::min(person.attributes.size(), policy::max_key_parts);
  for (const AttributeId id : std::span(person.attributes).first(count)) {
    longest.attributes.push_back(roster_.attributes[id].attribute);
  }
  longest.labels();  // it throws past the limit
}

}  // namespace cpabe::roster
