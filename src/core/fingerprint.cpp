#include "core/fingerprint.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace cpabe::ops {

std::string read_fingerprint(std::string_view written) {
  constexpr std::size_t fewest_digits = 32;  // 128 bits, against a second preimage
  std::string digits = ascii_lower(trimmed(written));
  std::erase_if(digits, [](char c) { return c == ' ' || c == ':' || c == '-'; });
  if (digits.size() < fewest_digits || digits.size() > 2 * sizeof(Digest) ||
      digits.find_first_not_of("0123456789abcdef") != digits.npos) {
    throw Error(Reason::not_a_fingerprint, in_quotes(written) + " is not a fingerprint");
  }
  return digits;
}

bool has_fingerprint(const format::Parameters& parameters,
                     const std::vector<std::string>& allowed) {
  bool matched = allowed.empty();
  for (const std::string& given : allowed) {
    matched = parameters.fingerprint().starts_with(read_fingerprint(given)) || matched;
  }
  return matched;
}

void require_fingerprint(const format::Parameters& parameters,
                         const std::vector<std::string>& allowed) {
  if (has_fingerprint(parameters, allowed)) return;
  throw Error(Reason::fingerprint_differs,
              "its fingerprint is " + parameters.fingerprint() + ", not the one that was given");
}

}  // namespace cpabe::ops
