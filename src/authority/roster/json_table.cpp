// A roster as a JSON list of objects, perhaps wrapped in one more object, or as JSON Lines.
#include <cmath>
#include <map>

#include "authority/roster/table.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "policy/unicode.hpp"

namespace cpabe::authority {
namespace {

Error bad_roster(const std::string& cause) {
  return {Reason::invalid, cause,
          "a JSON roster is a list of objects, or has one object on each line"};
}

Json parse(std::string_view text) {
  try {
    return parse_json(text, SIZE_MAX);
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    throw bad_roster(std::string(cause.substr(cause.find(": ") + 2)));
  }
}

void add_item(Cell& cell, const Json& value, const std::string& prefix) {
  if (value.is_structured()) cell.is_unreadable = true;
  if (value.is_structured() || value.is_null()) return;
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  // A table with a gap in a column of whole numbers exports them as 3.0.
  if (value.is_number_float() && text.ends_with(".0") && std::abs(value.get<double>()) < 1e15) {
    text.resize(text.size() - 2);
  }
  const std::string_view item = policy::without_outer_space(text);
  if (!item.empty()) cell.items.push_back(prefix + std::string(item));
}

void add_items(Cell& cell, const Json& value, const std::string& prefix = {}) {
  if (!value.is_array()) return add_item(cell, value, prefix);
  for (const Json& item : value) add_item(cell, item, prefix);
}

class Builder {
 public:
  void add(const Json& object, const std::string& place) {
    if (!object.is_object()) throw bad_roster("it is not an object").about(place);
    Table::Row row{place, {}};
    for (const auto& [name, value] : object.items()) {
      const auto [entry, is_new] = index_.try_emplace(column_key(name), table_.columns.size());
      if (is_new) table_.columns.push_back(name);
      if (table_.columns.size() > most_columns) {
        throw bad_roster("it has too many different fields").about(place);
      }
      row.cells.resize(std::max(row.cells.size(), entry->second + 1));
      Cell& cell = row.cells[entry->second];
      if (!cell.items.empty()) {
        throw bad_roster("the field " + in_quotes(name) + " stands twice").about(place);
      }
      cell.is_list = value.is_structured();
      if (!value.is_object() || entry->first != "attributes") {
        add_items(cell, value);
        continue;
      }
      for (const auto& [attribute, values] : value.items()) {
        add_items(cell, values, attribute + " = ");
      }
    }
    table_.add(std::move(row));
  }

  Table finish() { return std::move(table_); }

 private:
  static constexpr std::size_t most_columns = 1'000;

  Table table_;
  std::map<std::string, std::size_t> index_;
};

// {"people": [{...}, ...], "count": 2} stands for its one list of objects.
const Json& unwrapped(const Json& document) {
  if (!document.is_object()) return document;
  std::vector<const Json*> lists;
  for (const Json& value : document) {
    if (value.is_array() && !value.empty() && value[0].is_object()) lists.push_back(&value);
  }
  return lists.size() == 1 ? *lists[0] : document;
}

}  // namespace

Table read_json_table(std::string_view text) {
  Builder builder;
  const std::string_view start = trimmed(text);
  const std::size_t first_end = start.find('\n');
  if (first_end != start.npos && is_json(start.substr(0, first_end))) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      const std::string place = "line " + std::to_string(number);
      if (!trimmed(line).empty()) {
        builder.add(concerning(place, [&] { return parse(line); }), place);
      }
    }
    return builder.finish();
  }

  const Json document = parse(text);
  const Json& list = unwrapped(document);
  if (!list.is_array()) builder.add(list, "row 1");
  for (std::size_t i = 0; list.is_array() && i < list.size(); ++i) {
    builder.add(list[i], "row " + std::to_string(i + 1));
  }
  return builder.finish();
}

}  // namespace cpabe::authority
