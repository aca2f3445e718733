#include "policy/doubts.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "policy/limits.hpp"

namespace cpabe::policy {
namespace {

bool has_any(const std::string& text, std::initializer_list<std::string_view> parts) {
  const std::string lower = ascii_lower(text);
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return lower.find(part) != lower.npos; });
}

bool starts_with_quote(std::string_view text) {
  return is_quote(first_code_point(without_outer_space(text)).value);
}

bool has_quoted_value(std::string_view written) {
  const std::size_t value = written.find_first_not_of(":=", written.find_first_of(":="));
  return value != written.npos && starts_with_quote(written.substr(value));
}

bool has_forced_text(std::string_view written) {
  const std::string_view value = written.substr(written.find_first_of(":=") + 1);
  return has_any(std::string(value), {"text("}) && without_outer_space(value).ends_with(')');
}

// A total order on trees.
std::strong_ordering compare(const Node& a, const Node& b) {
  const auto order =
      std::tie(a.gate, a.threshold, a.leaf) <=> std::tie(b.gate, b.threshold, b.leaf);
  if (std::is_neq(order)) return order;
  return std::lexicographical_compare_three_way(a.children.begin(), a.children.end(),
                                                b.children.begin(), b.children.end(), compare);
}

}  // namespace

std::optional<Doubt> doubt_about(const Attribute& attribute) {
  const std::string& text = attribute.value.text;
  if (is_placeholder(attribute.value.kind == Kind::flag ? attribute.name : text))
    return Doubt::placeholder;
  if (resembles_quantity(text)) return Doubt::quantity;
  if (text.find_first_of(",;|") != text.npos) return Doubt::list;
  return std::nullopt;
}

std::string_view describe(Doubt doubt) {
  switch (doubt) {
    case Doubt::placeholder:
      return "is text that a spreadsheet or a script wrote in place of a value";
    case Doubt::quantity:
      return "is text, not a number or a date";
    case Doubt::list:
      return "is one value, not a list";
  }
  return {};
}

bool looks_like_several(std::string_view written, const Attribute& attribute) {
  if (starts_with_quote(written)) return false;
  if (has_any(attribute.name, {"|", ",", ";", "&&", " & ", " and ", " or "})) return true;
  const std::string& text = attribute.value.text;
  return !has_quoted_value(written) &&
         (has_any(text, {" or ", "&&"}) || text.find_first_of(":=", text.find(' ')) != text.npos);
}

std::string to_paste(const std::string& text) { return in_quotes(text, 2 * max_attribute_bytes); }

std::string ways_to_write(const Attribute& attribute, Use use) {
  if (use == Use::negation) {
    return "put it in double quotes if it is text; compare numbers by size, as in 'n < 2 or n > 5'";
  }
  const std::string name = write_name(attribute.name);
  const std::string& text = attribute.value.text;
  const std::string as_it_is = "to keep it as it is, write " + to_paste(to_string(attribute));
  const std::optional<Doubt> doubt = doubt_about(attribute);
  if (doubt == Doubt::placeholder) return "look up the real value; " + as_it_is;
  if (doubt == Doubt::list) return "give each value as an argument of its own; " + as_it_is;

  const std::string first = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string rest = text.substr(first.size());
  const std::string last = rest.substr(rest.starts_with("..") ? 2 : rest.starts_with('-') ? 1 : 0);
  if (use == Use::condition && is_digits(first) && is_digits(last)) {
    return "for a range, write " + to_paste(name + " in " + first + ".." + last) + "; " + as_it_is;
  }
  if (is_digits(first) && (rest == ".0" || rest == ".00")) {
    return "for the number, write " + to_paste(name + " = " + first) + "; " + as_it_is;
  }
  return "write a number whole, in digits alone, and a date as YYYY-MM-DD; " + as_it_is;
}

std::optional<Error> doubt_about_argument(std::string_view written, const Attribute& attribute,
                                          bool name_is_declared) {
  written = without_outer_space(written);
  if (without_quotes(written) != written) return std::nullopt;
  const auto doubtful = [&](std::string_view what, const std::string& advice) {
    return Error(Reason::doubtful_attribute, in_quotes(written) + " " + std::string(what), advice);
  };
  const auto several = [&] {
    return doubtful("is one attribute, not several",
                    "give each as an argument of its own; for one attribute, write " +
                        to_paste(to_string(attribute)));
  };
  const auto& [name, value] = attribute;
  const bool is_flag = value.kind == Kind::flag;
  if (!starts_with_quote(written) && !name_is_declared &&
      (looks_like_several(name, {name}) || (!is_flag && name.find(' ') != name.npos))) {
    return several();
  }
  if (!is_flag && (has_quoted_value(written) || has_forced_text(written))) return std::nullopt;
  if (const std::optional<Doubt> doubt = doubt_about(attribute)) {
    return doubtful(describe(*doubt), ways_to_write(attribute, Use::argument));
  }
  if (value.text.starts_with(':')) {
    const std::string rest = value.text.substr(1);
    return doubtful("has a value that begins with ':'",
                    "write " + to_paste(write_name(name) + " = " + rest) + ", or " +
                        to_paste(rest) + " if " + in_quotes(name) +
                        " is this authority's label; to keep it as it is, write " +
                        to_paste(to_string(attribute)));
  }
  if (looks_like_several("", {"", value})) return several();
  return std::nullopt;
}

// `dept = legal and manager` is the commonest of policies, so `and` needs the capitals of a title.
bool may_continue_value(std::string_view value, std::string_view gate, std::string_view flag) {
  if (gate == "and") return starts_with_capital(value) && starts_with_capital(flag);
  return gate == "&" || gate == "|" || gate == "||" || ascii_lower(gate) == "or";
}

bool would_run_together(const Leaf& value, Gate gate, const Leaf& flag) {
  return value.kind == Kind::text && flag.kind == Kind::flag && !flag.negated &&
         write_value(value.attribute().value) == value.text && write_name(flag.name) == flag.name &&
         may_continue_value(value.text, gate == Gate::all ? "and" : "or", flag.name);
}

std::string ways_to_write(const FlagAfterValue& place) {
  const auto& [name, is_negation, value, gate, flag, together] = place;
  const std::string start = name + (is_negation ? " != " : " = ");
  const std::string list = (is_negation ? " not in (" : " in (") + value + ", " + flag + ")";
  return (gate == "and" || gate == "&"
              ? "for one value, write " + to_paste(start + in_double_quotes(together))
              : "for several values, write " + to_paste(name + list)) +
         "; for a flag, write " + to_paste("(" + start + value + ") " + gate + " " + flag);
}

bool may_hide_condition(const Comment& comment,
                        const std::function<std::optional<Node>(std::string_view)>& continuation) {
  constexpr std::size_t most_tries = 8, most_read = 2 * max_attribute_bytes;
  const std::string_view text = trimmed(comment.text.substr(0, most_read));
  const bool is_spaced = text.data() != comment.text.data();
  if (!comment.trailing && (is_spaced || continuation(text))) return false;  // commented out
  // "# clerks and lawyers" is prose in a file. In a policy of one line, it is also what a shell or
  // YAML makes of a file's next line.
  const bool is_prose = is_spaced && !is_digits(text.substr(0, 1)) && !comment.is_on_the_only_line;
  for (std::size_t at = 0, tries = 0; at < text.size() && tries < most_tries; ++at) {
    const std::string word = ascii_lower(text.substr(at, 3));
    const bool is_gate_word = (word == "and" || word.starts_with("or")) &&
                              (at == 0 || !is_word_character(bytes_of(text)[at - 1]));
    if (!is_gate_word && text[at] != '&' && text[at] != '|') continue;
    ++tries;
    const std::optional<Node> found = continuation(text.substr(at));
    if (!found) continue;
    const bool is_one_word = found->gate == Gate::none && found->leaf.kind == Kind::flag;
    if (at == 0 || !is_prose || !is_one_word) return true;
  }
  return false;
}

std::vector<bool> repeats_among(std::span<const Node> items) {
  const auto before = [](const Node* a, const Node* b) { return std::is_lt(compare(*a, *b)); };
  std::set<const Node*, decltype(before)> seen;
  std::vector<bool> repeats;
  for (const Node& item : items) repeats.push_back(!seen.insert(&item).second);
  return repeats;
}

}  // namespace cpabe::policy
