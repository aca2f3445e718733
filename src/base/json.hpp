// JSON, read strictly. Faults are reported as damage, and no message quotes a value.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace cpabe {

using Json = nlohmann::ordered_json;

// In a header or a key. Three bytes of text can take twenty times that in memory.
inline constexpr std::size_t max_json_values = 2'000'000;

// Refuses duplicate keys, and nesting deep enough to overflow the library's stack.
Json parse_json(std::string_view text, std::size_t most_values = max_json_values);
// By its syntax alone.
bool is_json(std::string_view text);
// Itself included, as parse_json counts them.
std::size_t values_in(const Json& value);

// On one line. Bytes that are not UTF-8, as in a file's name, become U+FFFD.
std::string to_line(const Json& value);
// A field to a line, and an item to a line in lists of lists.
std::string to_document(const Json& object);

Error malformed(const std::string& what);

// `what` names the value in an error.
const std::string& as_text(const Json& value, std::string_view what);
const Json& as_array(const Json& value, std::string_view what);
// A JSON number below 2^32.
std::size_t as_count(const Json& value, std::string_view what);
// A 64-bit value, which is a JSON string so that no tool rounds it.
std::uint64_t as_number(const Json& value, std::string_view what);

// The fields of an object, each of which must be asked for.
class Fields {
 public:
  Fields(const Json& object, std::string_view what);

  const Json& get(std::string_view name);
  const Json* optional(std::string_view name);  // null if it is absent
  const Json* nullable(std::string_view name);  // null if it is null

  const std::string& text(std::string_view name) { return as_text(get(name), name); }
  const Json& array(std::string_view name) { return as_array(get(name), name); }
  std::size_t count(std::string_view name) { return as_count(get(name), name); }
  std::uint64_t number(std::string_view name) { return as_number(get(name), name); }
  bool boolean(std::string_view name);
  Bytes base64(std::string_view name, std::size_t size);
  void base64(std::string_view name, MutableBytes out);
  void hex(std::string_view name, MutableBytes out);

  // Throws if there is a field that nobody asked for.
  void finish() const;

 private:
  const Json& object_;
  std::vector<const Json*> asked_;
};

}  // namespace cpabe
