// Short public scalars. The time depends on the scalar and never on the base, which may be secret
// and need not lie in the group.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

namespace cpabe {

// `digits` come lowest first; each is zero or odd, and below 8 in size. The last is not zero.
template <class Element>
Element multiply_by_digits_vartime(const Element& base, std::span<const std::int8_t> digits) {
  if (digits.empty()) return Element::identity();
  int largest = 1;
  for (const std::int8_t digit : digits) largest = std::max(largest, std::abs(digit));
  std::array<Element, 4> odd_multiples;
  odd_multiples[0] = base;
  if (largest > 1) {
    const Element doubled = twice(base);
    for (int i = 1; i <= largest / 2; ++i) odd_multiples[i] = odd_multiples[i - 1] + doubled;
  }
  const auto term = [&](int digit) {
    return digit < 0 ? -odd_multiples[-digit / 2] : odd_multiples[digit / 2];
  };

  Element sum = term(digits.back());
  for (std::size_t i = digits.size() - 1; i-- > 0;) {
    sum = twice(sum);
    if (digits[i] != 0) sum = sum + term(digits[i]);
  }
  return sum;
}

// Uses the width-w non-adjacent form (Solinas, 2000), with the best w for the scalar's length.
template <class Element>
Element multiply_by_wnaf_vartime(const Element& base, std::int64_t scalar) {
  const auto bits = static_cast<std::uint64_t>(scalar);
  std::uint64_t rest = scalar < 0 ? 0 - bits : bits;
  // A scalar of n bits takes n / (w + 1) additions. Width 3 saves n / 12 of them, for a doubling
  // and an addition to build its table. Width 4 saves n / 20 more, for two more additions.
  const int modulus = rest >> 40 != 0 ? 16 : rest >> 18 != 0 ? 8 : 4;
  std::array<std::int8_t, 65> digits{};
  std::size_t count = 0;
  for (; rest != 0; rest >>= 1) {
    int digit = rest % 2 == 0 ? 0 : static_cast<int>(rest % modulus);
    if (digit > modulus / 2) digit -= modulus;
    rest -= digit;
    digits[count++] = static_cast<std::int8_t>(scalar < 0 ? -digit : digit);
  }
  return multiply_by_digits_vartime(base, std::span(digits).first(count));
}

}  // namespace cpabe
