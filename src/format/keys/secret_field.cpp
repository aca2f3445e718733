#include "format/keys/secret_field.hpp"

#include "base/base64.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace cpabe::format {
namespace {

// Where the string that opens at `start` closes. In base64 neither comparison is ever true, so the
// branches tell nothing about it.
std::size_t closing_quote(std::string_view text, std::size_t start) {
  for (std::size_t at = start + 1; at < text.size(); ++at) {
    if (text[at] == '"') return at;
    if (text[at] == '\\') ++at;
  }
  throw malformed("its JSON is cut short");
}

// The inside of the string under "secret" in the outermost object.
std::string_view find_secret(std::string_view text) {
  std::size_t depth = 0;
  std::string_view last_string;
  bool after_colon = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (c == ':' || c == ',') after_colon = c == ':';
    if (c != '"') continue;
    const std::string_view inside = text.substr(at + 1, closing_quote(text, at) - at - 1);
    if (depth == 1 && after_colon && last_string == "secret") return inside;
    last_string = inside;
    at += inside.size() + 1;
  }
  throw malformed("it has no 'secret', or is cut short");
}

// Some JSON writers escape '/', '+' or '='.
SecretBytes unescaped(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 4> escapes = {
      {{"\\/", '/'}, {"\\u002f", '/'}, {"\\u002b", '+'}, {"\\u003d", '='}}};
  SecretBytes plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    plain.push_back(text[at]);
    if (text[at] != '\\') continue;
    for (const auto& [escape, meaning] : escapes) {
      if (ascii_lower(text.substr(at, escape.size())) != escape) continue;
      plain.back() = meaning;
      at += escape.size() - 1;
      break;
    }
  }
  return plain;
}

}  // namespace

SplitDocument take_secret_out(std::string_view text) {
  const std::string_view inside = find_secret(text);
  const auto start = static_cast<std::size_t>(inside.data() - text.data());
  auto secret = from_base64(text_of(unescaped(inside)));
  if (!secret) throw malformed("its 'secret' is not valid base64");
  return {std::string(text.substr(0, start)).append(text.substr(start + inside.size())),
          std::move(*secret)};
}

SecretBytes put_secret_in(const SplitDocument& document) {
  const std::string_view json = document.json;
  const auto start = static_cast<std::size_t>(find_secret(json).data() - json.data());
  SecretBytes text;
  append(text, bytes_of(json.substr(0, start)));
  append_base64(text, document.secret);
  append(text, bytes_of(json.substr(start)));
  return text;
}

}  // namespace cpabe::format
