#include "roster/json_events.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/text.hpp"
#include "roster/limits.hpp"
#include "roster/table.hpp"

namespace cpabe::roster {
namespace {

// The library copies all that it reads since the last string or number, twice. This iterator stops
// it when that passes a limit.
struct BoundedInput {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  std::size_t* pending;

  reference operator*() const { return *at; }
  BoundedInput& operator++() {
    if (++*pending > max_row_bytes) throw row_too_large();
    ++at;
    return *this;
  }
  bool operator==(const BoundedInput& other) const { return at == other.at; }
};

// A double keeps 15 digits. A longer number is an id, and must not be rounded into another.
std::string number_as_text(double value, const std::string& written) {
  std::string_view digits = std::string_view(written).substr(0, written.find_first_of("eE"));
  if (digits.find('.') != digits.npos) digits = digits.substr(0, digits.find_last_not_of('0') + 1);
  if (std::ranges::count_if(digits, [](char c) { return c >= '0' && c <= '9'; }) > 15)
    return written;
  std::string text = Json(value).dump();
  // A table with a gap in a column of whole numbers exports them as 3.0.
  if (text.ends_with(".0") && std::abs(value) < 1e15) text.resize(text.size() - 2);
  return text;
}

class JsonWalker final : public nlohmann::json_sax<Json> {
 public:
  JsonWalker(std::string_view text, JsonListener& listener) : text_(text), listener_(listener) {}

  void walk() {
    Json::sax_parse(BoundedInput{text_.data(), &pending_},
                    BoundedInput{text_.data() + text_.size(), &pending_}, this);
  }

  bool null() override { return literal(""); }
  bool boolean(bool value) override { return literal(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return token(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return token(std::to_string(value)); }
  bool number_float(number_float_t value, const string_t& written) override {
    return token(number_as_text(value, written));
  }
  bool string(string_t& value) override { return token(value); }
  bool binary(binary_t& /*value*/) override { return false; }  // JSON text has none
  bool start_object(std::size_t /*size*/) override { return enter(true); }
  bool start_array(std::size_t /*size*/) override { return enter(false); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    constexpr std::size_t most_fields = 512, longest_name = 4096;
    pending_ = 0;
    name.resize(std::min(name.size(), longest_name));
    const std::span<const std::string> earlier = std::span(names_).subspan(first_names_.back());
    if (std::ranges::find(earlier, name) != earlier.end()) {
      throw bad_json("the field " + in_quotes(name) + " appears twice");
    }
    if (earlier.size() == most_fields) {
      throw bad_json("a JSON object may have at most " + counted(most_fields, "field"));
    }
    names_.push_back(name);
    listener_.field(name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::detail::exception& /*error*/) override {
    if (position > text_.size()) throw bad_json("its JSON is cut short");
    const auto line = std::ranges::count(text_.substr(0, position), '\n') + 1;
    throw bad_json("its JSON is not valid" + (line > 1 ? " at line " + std::to_string(line) : ""));
  }

 private:
  bool literal(std::string_view text) {
    listener_.scalar(text);
    return true;
  }

  bool token(std::string_view text) {
    pending_ = 0;
    return literal(text);
  }

  bool enter(bool is_object) {
    constexpr std::size_t deepest = 32;
    if (first_names_.size() == deepest) throw bad_json("its JSON is nested too deeply");
    first_names_.push_back(names_.size());
    listener_.open(is_object);
    return true;
  }

  bool leave() {
    names_.resize(first_names_.back());
    first_names_.pop_back();
    listener_.close();
    return true;
  }

  std::string_view text_;
  JsonListener& listener_;
  std::size_t pending_ = 0;
  std::vector<std::string> names_;        // the fields so far of every open object
  std::vector<std::size_t> first_names_;  // where each open object's fields start among those
};

}  // namespace

Error bad_json(const std::string& cause) {
  return {Reason::invalid, cause,
          "a JSON roster is a list of objects, or has one object on each line"};
}

void walk_json(std::string_view text, JsonListener& listener) {
  // The library would take it for the end of the text.
  if (text.find('\0') != text.npos) throw bad_json("its JSON holds a NUL byte");
  JsonWalker(text, listener).walk();
}

}  // namespace cpabe::roster
