// The tables for public values agree with libsodium's base64, on bad text too.
#include "base/base64.hpp"

#include <random>

#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

TEST_CASE("both kinds of base64 give the same text, and accept the same") {
  std::mt19937 dice(1);
  const auto agree = [](const std::string& text) {
    const auto slow = from_base64(text);
    const auto fast = from_base64_vartime(text);
    return slow.has_value() == fast.has_value() &&
           (!slow || !fast || std::ranges::equal(*slow, *fast));
  };
  for (std::size_t size = 0; size < 12; ++size) {
    Bytes bytes(size);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(dice());
    const std::string text = to_base64_vartime(bytes);
    CHECK(text == to_base64(bytes));
    CHECK(from_base64_vartime(text) == bytes);
    std::vector<std::string> disputed;
    for (std::size_t place = 0; place <= text.size(); ++place) {
      for (int c = 0; c < 256; ++c) {
        const std::string start = text.substr(0, place) + static_cast<char>(c);
        for (const std::string& other : {start, start + "=", start + "==", start + "===",
                                         start + text.substr(std::min(place + 1, text.size()))}) {
          if (!agree(other)) disputed.push_back(other);
        }
      }
    }
    CHECK(disputed.empty());
  }
}

}  // namespace
}  // namespace cpabe::testing
