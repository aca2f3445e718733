// A passphrase opens its key under every version of Unicode from 15.0 on.
#include <utf8proc.h>

#include "base/nfc.hpp"
#include "format/keys/protection.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

std::string text_for(char32_t c) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(c), bytes.data());
  return {bytes.begin(), bytes.begin() + size};
}

// The counts are those of UnicodeData.txt 15.0. A later library adds to them unless the list in
// nfc.cpp has every character that is new, so a failure here means that the list must grow.
TEST_CASE("the list of characters that a passphrase must avoid is complete for this library") {
  std::size_t combining = 0, decomposing = 0;
  for (char32_t c = 0; c < 0x110000; ++c) {
    if (normalises_otherwise_than_in_unicode_15(c)) continue;
    const auto point = static_cast<utf8proc_int32_t>(c);
    combining += utf8proc_get_property(point)->combining_class != 0 ? 1 : 0;
    std::array<utf8proc_int32_t, 8> parts{};
    const auto count =
        utf8proc_decompose_char(point, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
    decomposing += count != 1 || parts[0] != point ? 1 : 0;
  }
  CHECK(combining == 922);
  CHECK(decomposing == 2061 + 11172);  // the second are Hangul syllables
}

// Unicode 16.0 composes the first pair, and moves the first mark of the second behind the other.
const std::vector<std::string> disputed = {text_for(0x105d2) + text_for(0x307),
                                           "a" + text_for(0x897) + text_for(0x316)};

TEST_CASE("a new passphrase with a character that versions of Unicode disagree on is refused") {
  std::vector<std::string> texts = disputed;
  texts.push_back(text_for(0x50000));  // unassigned
  for (const std::string& text : texts) {
    const auto passphrase = format::Passphrase::typed(bytes_of(text));
    const format::Protection cheap{1, 8};
    CHECK(
        mentions(complaint_of([&] { cheap.encrypt(passphrase, bytes_of("key"), {}); }), "Unicode"));
  }
}

TEST_CASE("an old passphrase with such a character still opens its key") {
  const format::Protection cheap{1, 8};
  for (const std::string& text : disputed) {
    // As utf8proc 2.8 leaves it, but for the accent, which both versions compose.
    const std::string stored = "\u00e9" + text, typed = "e\u0301" + text;
    const SecretBytes encrypted =
        cheap.encrypt({{stored.begin(), stored.end()}}, bytes_of("key"), {});
    CHECK(cheap.decrypt(format::Passphrase::typed(bytes_of(typed)), encrypted, {}).has_value());
    CHECK_FALSE(
        cheap.decrypt(format::Passphrase::typed(bytes_of(text)), encrypted, {}).has_value());
  }
}

}  // namespace
}  // namespace cpabe::testing
