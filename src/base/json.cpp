#include "base/json.hpp"

#include <sodium/utils.h>

#include "base/base64.hpp"
#include "base/text.hpp"

namespace cpabe {
namespace {

// The library's own builder accepts duplicate keys and any depth, and copies an ordered object's
// members whenever it grows.
class StrictBuilder final : public nlohmann::json_sax<Json> {
 public:
  StrictBuilder(std::string_view text, std::size_t most_values)
      : text_(text), most_values_(most_values) {
    open_.reserve(8);
    names_.reserve(16);
    values_.reserve(32);
  }

  Json result() { return std::move(values_[0]); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }  // JSON text has none
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }

  bool end_array() override {
    const auto first = values_.begin() + leave().first_value;
    Json::array_t items(std::make_move_iterator(first), std::make_move_iterator(values_.end()));
    values_.erase(first, values_.end());
    return add(std::move(items));
  }

  bool end_object() override {
    const Level level = leave();
    const auto first = values_.begin() + level.first_value;
    Json::object_t members;
    members.reserve(static_cast<std::size_t>(values_.end() - first));
    auto name = names_.begin() + level.first_name;
    for (auto value = first; value != values_.end(); ++value, ++name) {
      members.emplace_back(std::move(*name), std::move(*value));
    }
    values_.erase(first, values_.end());
    names_.erase(names_.begin() + level.first_name, names_.end());
    return add(std::move(members));
  }

  bool key(string_t& name) override {
    constexpr std::ptrdiff_t most_fields = 512;  // a name is found in linear time
    const auto first = names_.begin() + open_.back().first_name;
    if (std::find(first, names_.end(), name) != names_.end()) {
      throw malformed("the field " + in_quotes(name) + " stands twice");
    }
    if (names_.end() - first == most_fields) throw malformed("a JSON object has too many fields");
    names_.push_back(name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::detail::exception& /*error*/) override {
    if (position > text_.size()) throw malformed("its JSON is cut short");
    const std::string_view before = text_.substr(0, position);
    const auto line = std::count(before.begin(), before.end(), '\n') + 1;
    throw malformed("its JSON is not valid" + (line > 1 ? " at line " + std::to_string(line) : ""));
  }

 private:
  // An open list or object. Its members wait at the ends of two stacks, so it is allocated once.
  struct Level {
    std::ptrdiff_t first_name, first_value;
  };

  template <class Value>
  bool add(Value&& value) {
    if (++count_ > most_values_) {
      throw malformed("its JSON is past the limit of " + counted(most_values_, "value"));
    }
    values_.emplace_back(std::forward<Value>(value));
    return true;
  }

  bool enter() {
    constexpr std::size_t deepest = 32;
    if (open_.size() == deepest) throw malformed("its JSON is nested too deeply");
    open_.push_back({std::ssize(names_), std::ssize(values_)});
    return true;
  }

  Level leave() {
    const Level level = open_.back();
    open_.pop_back();
    return level;
  }

  std::string_view text_;
  std::size_t most_values_, count_ = 0;
  std::vector<Level> open_;
  std::vector<std::string> names_;
  Json::array_t values_;
};

// The library would take it for the end of the text.
bool has_nul(std::string_view text) { return text.find('\0') != text.npos; }

Error wrong(std::string_view what, const std::string& expected) {
  return malformed("'" + std::string(what) + "' is not " + expected);
}

}  // namespace

Error malformed(const std::string& what) {
  return {Reason::damaged, "damaged: " + what, "restore it from a backup, or ask for a new copy"};
}

Json parse_json(std::string_view text, std::size_t most_values) {
  if (has_nul(text)) throw malformed("its JSON holds a NUL byte");
  StrictBuilder builder(text, most_values);
  Json::sax_parse(text, &builder);
  return builder.result();
}

bool is_json(std::string_view text) { return !has_nul(text) && Json::accept(text); }

std::size_t values_in(const Json& value) {
  std::size_t count = 1;
  if (!value.is_structured()) return count;
  for (const Json& item : value) count += values_in(item);
  return count;
}

std::string to_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_document(const Json& object) {
  std::vector<std::string> fields;
  for (const auto& [name, value] : object.items()) {
    std::vector<std::string> items;
    if (value.is_array()) {
      for (const Json& item : value) items.push_back("    " + to_line(item));
    } else if (value.is_object()) {
      for (const auto& [key, item] : value.items()) {
        items.push_back("    " + to_line(key) + ": " + to_line(item));
      }
    }
    const std::string_view brackets = value.is_array() ? "[]" : "{}";
    fields.push_back("  " + to_line(name) + ": " +
                     (items.empty()
                          ? to_line(value)
                          : brackets[0] + ("\n" + joined(items, ",\n") + "\n  ") + brackets[1]));
  }
  return "{\n" + joined(fields, ",\n") + "\n}\n";
}

const std::string& as_text(const Json& value, std::string_view what) {
  if (!value.is_string()) throw wrong(what, "a string");
  return value.get_ref<const std::string&>();
}

const Json& as_array(const Json& value, std::string_view what) {
  if (!value.is_array()) throw wrong(what, "a list");
  return value;
}

std::size_t as_count(const Json& value, std::string_view what) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() >> 32 != 0) {
    throw wrong(what, "a whole number below 2^32");
  }
  return value.get<std::size_t>();
}

std::uint64_t as_number(const Json& value, std::string_view what) {
  const std::string& text = as_text(value, what);
  const auto number = parse_decimal(text);
  if (!number || std::to_string(*number) != text) throw wrong(what, "a 64-bit number in a string");
  return *number;
}

Fields::Fields(const Json& object, std::string_view what) : object_(object) {
  if (!object.is_object()) throw wrong(what, "a JSON object");
}

const Json* Fields::optional(std::string_view name) {
  const auto found = object_.find(std::string(name));
  if (found == object_.end()) return nullptr;
  asked_.push_back(&*found);
  return asked_.back();
}

const Json& Fields::get(std::string_view name) {
  const Json* const value = optional(name);
  if (value == nullptr) throw malformed("the field '" + std::string(name) + "' is missing");
  return *value;
}

const Json* Fields::nullable(std::string_view name) {
  const Json& value = get(name);
  return value.is_null() ? nullptr : &value;
}

bool Fields::boolean(std::string_view name) {
  const Json& value = get(name);
  if (!value.is_boolean()) throw wrong(name, "true or false");
  return value.get<bool>();
}

Bytes Fields::base64(std::string_view name, std::size_t size) {
  const auto bytes = from_base64(text(name));
  if (!bytes || bytes->size() != size) throw wrong(name, counted(size, "byte") + " in base64");
  return {bytes->begin(), bytes->end()};
}

void Fields::base64(std::string_view name, MutableBytes out) {
  const Bytes bytes = base64(name, out.size());
  std::copy(bytes.begin(), bytes.end(), out.begin());
}

void Fields::hex(std::string_view name, MutableBytes out) {
  const std::string& digits = text(name);
  if (sodium_hex2bin(out.data(), out.size(), digits.data(), digits.size(), nullptr, nullptr,
                     nullptr) != 0 ||
      to_hex(out) != digits) {
    throw wrong(name, counted(out.size(), "byte") + " in lower-case hex");
  }
}

void Fields::finish() const {
  for (const auto& [name, value] : object_.items()) {
    if (std::find(asked_.begin(), asked_.end(), &value) != asked_.end()) continue;
    throw malformed("it has an unknown field, " + in_quotes(name.substr(0, 24)));
  }
}

}  // namespace cpabe
