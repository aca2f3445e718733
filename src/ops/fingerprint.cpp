#include "ops/fingerprint.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace cpabe::ops {

void require_fingerprint(const format::Parameters& parameters,
                         const std::vector<std::string>& allowed) {
  constexpr std::size_t fewest_digits = 32;  // 128 bits, against a second preimage
  if (allowed.empty()) return;
  const std::string actual = parameters.fingerprint();
  bool matched = false;
  for (const std::string& given : allowed) {
    std::string digits = ascii_lower(trimmed(given));
    std::erase_if(digits, [](char c) { return c == ' ' || c == ':' || c == '-'; });
    if (digits.size() < fewest_digits || digits.size() > actual.size() ||
        digits.find_first_not_of("0123456789abcdef") != digits.npos) {
      throw Error(Reason::not_a_fingerprint, in_quotes(given) + " is not a fingerprint");
    }
    matched = matched || actual.starts_with(digits);
  }
  if (matched) return;
  throw Error(Reason::fingerprint_differs,
              "its fingerprint is " + actual + ", not the one that was given");
}

}  // namespace cpabe::ops
