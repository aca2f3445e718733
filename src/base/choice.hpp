// Conditions that may depend on a secret.
#pragma once

#include <cstdint>

#include "base/bytes.hpp"
#include "base/contract.hpp"

namespace cpabe {

// These mark where a secret is created, and where a value derived from secrets becomes public. Both
// do nothing in the product. The constant-time test links its own pair, which tell Valgrind.
void mark_secret(ByteView bytes);
void mark_public(ByteView bytes);

// Not a bool, so that nothing branches on it by accident: `reveal` is the one way out.
class Choice {
 public:
  static Choice yes() { return Choice(~Mask{0}); }
  static Choice no() { return Choice(0); }

  static Choice from_bit(std::uint64_t bit) {
    CPABE_EXPECT(bit <= 1);
    Mask mask = 0 - static_cast<Mask>(bit);
    asm("" : "+r"(mask));  // The optimiser must not learn that there are only two values.
    return Choice(mask);
  }

  static Choice is_zero(std::uint64_t value) { return from_bit((~value & (value - 1)) >> 63); }

  friend Choice operator&(Choice a, Choice b) { return Choice(a.mask_ & b.mask_); }
  friend Choice operator|(Choice a, Choice b) { return Choice(a.mask_ | b.mask_); }
  friend Choice operator^(Choice a, Choice b) { return Choice(a.mask_ ^ b.mask_); }
  Choice operator~() const { return Choice(~mask_); }
  Choice& operator&=(Choice other) { return *this = *this & other; }

  // Formulas over lanes hold a condition for each lane, as a bit for each. Such a Choice goes only
  // to the selections of lanes, until `in_all_lanes` has made it a plain one.
  static Choice of_lanes(unsigned lanes) { return Choice(lanes); }
  unsigned lanes() const { return mask_ & 0xff; }
  Choice in_all_lanes() const { return is_zero(lanes() ^ 0xff); }

  // All ones or all zeros.
  template <class Word>
  Word mask() const {
    CPABE_EXPECT(is_one_condition());
    return static_cast<Word>(static_cast<std::intptr_t>(mask_));
  }

  bool reveal() const {
    CPABE_EXPECT(is_one_condition());
    Mask told = mask_;
    mark_public({reinterpret_cast<const std::uint8_t*>(&told), sizeof told});
    return told != 0;
  }

 private:
  using Mask = std::uintptr_t;
  explicit Choice(Mask mask) : mask_(mask) {}
  bool is_one_condition() const { return mask_ == 0 || mask_ == ~Mask{0}; }
  Mask mask_;
};

// Only the lengths are public.
inline Choice same_bytes(ByteView a, ByteView b) {
  if (a.size() != b.size()) return Choice::no();
  std::uint8_t difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
  return Choice::is_zero(difference);
}

}  // namespace cpabe
