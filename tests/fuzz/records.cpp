// A line of --records, beside the JSON library's reading of it.
#include "base/json.hpp"
#include "core/records/record_json.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {

void fuzz_records(ByteView input) {
  ops::RecordFields fields;
  std::optional<SecretBytes> text;
  const bool accepted = accepts([&] {
    fields.read(text_of(input));
    text = fields.text("text");
    fields.require_only({"text", "base64", "policy", "ciphertext"});
  });
  promise(fields.id().find('\n') == std::string_view::npos || std::ranges::count(input, '\n') != 0,
          "an id adds no line to the answers");
  if (!accepted || !text) return;
  SecretBytes written;
  ops::append_json_string(written, text_of(*text));
  promise(Json::parse(written, nullptr, false) == text_of(*text),
          "a text is written as it was read");
  // The library refuses a number that is too large for a double, which an id may be.
  const Json whole = Json::parse(input, nullptr, false);
  promise(whole.is_discarded() || whole.at("text") == text_of(*text), "both read the same text");
}

}  // namespace cpabe::fuzz
