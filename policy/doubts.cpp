#include "policy/doubts.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace cpabe::policy {
namespace {

bool is_placeholder(std::string_view text) {
  constexpr std::array<std::string_view, 3> exact = {"#n/a", "#nv", "[object object]"};
  if (text.empty() || std::string_view("#[sSmM").find(text[0]) == text.npos) return false;
  const std::string lower = ascii_lower(text);
  // A spreadsheet's errors are translated, but keep their form: #REF!, #BEZUG!, #NAME?
  const bool is_error =
      lower[0] == '#' && (lower.ends_with('!') || lower.ends_with('?') || lower.starts_with("###"));
  // PowerShell's Export-Csv writes a list as the name of its type.
  const bool is_type = (lower.starts_with("system.") && lower.ends_with("[]")) ||
                       lower.starts_with("system.collections.") ||
                       lower.starts_with("microsoft.activedirectory.management.");
  return is_error || is_type || std::ranges::find(exact, lower) != exact.end();
}

bool has_full_width_letter(std::string_view text) {
  if (text.find('\xef') == text.npos) return false;  // the first byte of them all
  for (CodePoint c{}; !text.empty(); text.remove_prefix(c.size)) {
    c = first_code_point(text);
    if ((c.value >= U'\uff21' && c.value <= U'\uff3a') ||
        (c.value >= U'\uff41' && c.value <= U'\uff5a'))
      return true;
  }
  return false;
}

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

}  // namespace

std::optional<Doubt> doubt_about(const Attribute& attribute) {
  const std::string& text = attribute.value.text;
  if (is_placeholder(attribute.value.kind == Kind::flag ? attribute.name : text))
    return Doubt::placeholder;
  if (resembles_quantity(text)) return Doubt::quantity;
  if (text.find_first_of(",;|") != text.npos) return Doubt::list;
  if (has_full_width_letter(attribute.name) || has_full_width_letter(text))
    return Doubt::full_width;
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
    case Doubt::full_width:
      return "has full-width letters, which do not match the ordinary ones";
  }
  return {};
}

std::optional<std::string> warning_about(const Attribute& attribute) {
  const std::optional<Doubt> doubt = doubt_about(attribute);
  if (!doubt) return std::nullopt;
  return in_quotes(to_string(attribute)) + " " + std::string(describe(*doubt));
}

bool looks_like_several(std::string_view written, const Attribute& attribute) {
  if (starts_with_quote(written)) return false;
  if (has_any(attribute.name, {"|", ",", ";", "&&", " & ", " and ", " or "})) return true;
  const std::string& text = attribute.value.text;
  return !has_quoted_value(written) &&
         (has_any(text, {" or ", "&&"}) || text.find_first_of(":=", text.find(' ')) != text.npos);
}

std::optional<std::string> warning_about_argument(std::string_view written,
                                                  const Attribute& attribute) {
  if (starts_with_quote(written) || doubt_about(attribute)) return std::nullopt;
  const std::string shown = in_quotes(to_string(attribute));
  if (const std::string& text = attribute.value.text;
      text.starts_with(':') && !has_quoted_value(written)) {
    return shown + " has a value that begins with ':'; write " +
           in_quotes(attribute.name + " = " + text.substr(1));
  }
  const bool has_spaced_name =
      attribute.value.kind != Kind::flag && attribute.name.find(' ') != std::string::npos;
  if (!has_spaced_name && !looks_like_several(written, attribute)) return std::nullopt;
  return shown +
         " is one attribute, not several; give each as its own argument, or keep the "
         "double quotes shown here if it is meant as one";
}

}  // namespace cpabe::policy
