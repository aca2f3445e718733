// The neon backend on ARMv7: the kernels of engine/field/digits.hpp. Each works on two elements at
// once, one in each lane (Sanchez and Rodriguez-Henriquez, "NEON implementation of an
// attribute-based encryption scheme", ACNS 2013). A lone element takes both lanes.
#include <arm_neon.h>

#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"
#include "engine/field/columns.hpp"

namespace cpabe {
namespace {

// Digits are signed inside a kernel, so a difference needs no multiple of p to keep it positive.
template <class M>
class DigitKernels {
  static constexpr std::size_t bits = M::digit_bits, count = M::digit_count;
  static constexpr std::size_t n = Digits<M>::radix.size(), columns = 2 * count - 1;
  static constexpr std::int32_t full = (1 << bits) - 1;
  using Two = int32x2_t;     // a digit of each of two numbers, or two digits of one
  using Column = int64x2_t;  // a sum of products of digits, for each of two numbers
  using Pair = std::array<Two, count>;
  using Product = std::array<std::int64_t, 2 * columns>;

  // For each digit, a column takes at most two products, and half as much from the reduction.
  static_assert(5 * count < std::size_t{1} << (64 - 2 * bits));

  static constexpr auto modulus = Digits<M>::cut(M::value);
  static constexpr auto modulus_twice = [] {
    Limbs<2 * count> digits{};
    for (std::size_t i = 0; i < digits.size(); ++i) digits[i] = modulus[i / 2];
    return digits;
  }();

  // Hides a table from the optimiser, which would give each entry an address of its own.
  [[gnu::always_inline]] static const Limb* in_memory(const Limb* table) {
    asm("" : "+r"(table));
    return table;
  }

  [[gnu::always_inline]] static Two at(const Limb* a, std::size_t i) {
    using InLimbs [[gnu::aligned(4), gnu::may_alias]] = Two;
    return *reinterpret_cast<const InLimbs*>(a + i);
  }

  [[gnu::always_inline]] static void put(Limb* out, std::size_t i, Two two) {
    using InLimbs [[gnu::aligned(4), gnu::may_alias]] = Two;
    *reinterpret_cast<InLimbs*>(out + i) = two;
  }

  // Each of these gives a number's digits, two at a time.
  [[gnu::always_inline]] static auto number(const Limb* a) {
    return [a](std::size_t i) { return at(a, i); };
  }
  [[gnu::always_inline]] static auto sum(const Limb* a, const Limb* b) {
    return [a, b](std::size_t i) { return at(a, i) + at(b, i); };
  }
  [[gnu::always_inline]] static auto difference(const Limb* a, const Limb* b) {
    return [a, b](std::size_t i) { return at(a, i) - at(b, i); };
  }

  template <class First, class Second>
  [[gnu::always_inline]] static Pair interleave(First first, Second second) {
    Pair pair;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; i += 2) {
      const int32x2x2_t both = vtrn_s32(first(i), second(i));
      pair[i] = both.val[0];
      if (i + 1 < count) pair[i + 1] = both.val[1];
    }
    return pair;
  }

  enum class Range { below_twice_p, either_side_of_zero };

  // Passes on the carries of two numbers, and stores the residues of the first `elements` of them.
  template <std::size_t elements, Range range>
  [[gnu::always_inline]] static void store(Limb* out, const Pair& pair) {
    const Limb* const p = in_memory(modulus_twice.data());
    Pair low, high;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
      low[i] = range == Range::below_twice_p ? pair[i] - at(p, 2 * i) : pair[i];
      high[i] = range == Range::below_twice_p ? pair[i] : pair[i] + at(p, 2 * i);
      if (i == 0) continue;
      low[i] = vsra_n_s32(low[i], low[i - 1], bits);
      high[i] = vsra_n_s32(high[i], high[i - 1], bits);
    }
    const auto negative = uint32x2_t(vshr_n_s32(low[count - 1], 31));
    const auto digit = [&](std::size_t i) {
      return i < count ? vbsl_s32(negative, high[i], low[i]) & full : Two{};
    };
    CPABE_UNROLLED for (std::size_t i = 0; i < count; i += 2) {
      const int32x2x2_t both = vtrn_s32(digit(i), digit(i + 1));
      put(out, i, both.val[0]);
      if constexpr (elements == 2) put(out + n, i, both.val[1]);
    }
  }

  // This many columns are summed side by side, so that no product waits for the one before. With
  // the factors' digits, they fill NEON's registers.
  static constexpr std::size_t width = 4;
  using Block = std::array<Column, width>;

  // The pointer is hidden, so that each load advances it.
  [[gnu::always_inline]] static Block take_block(const std::int64_t*& next, std::size_t first) {
    Block block{};
    CPABE_UNROLLED for (std::size_t k = first; k < first + width; ++k) {
      if (k >= columns) continue;
      block[k - first] = vld1q_s64(next);
      next += 2;
      asm("" : "+r"(next));
    }
    return block;
  }

  // Sums term(column, i, j) into column i + j, which starts from zero unless `onto` is set.
  template <bool onto = false, class Term>
  [[gnu::always_inline]] static void multiply(Product& product, Term term) {
    const std::int64_t* earlier = product.data();
    std::int64_t* next = product.data();
    CPABE_UNROLLED for (std::size_t first = 0; first < columns; first += width) {
      Block block = onto ? take_block(earlier, first) : Block{};
      CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
        CPABE_UNROLLED for (std::size_t k = first; k < first + width; ++k) {
          if (k < i || k - i >= count) continue;
          term(block[k - first], !onto && (i == 0 || k - i == count - 1), i, k - i);
        }
      }
      CPABE_UNROLLED for (std::size_t k = first; k < first + width; ++k) {
        if (k >= columns) continue;
        vst1q_s64(next, block[k - first]);
        next += 2;
        asm volatile("" : "+r"(next));
      }
    }
  }

  [[gnu::always_inline]] static void add_product(Column& column, bool first, Two a, Two b) {
    column = first ? vmull_s32(a, b) : vmlal_s32(column, a, b);
  }

  // One number, with two digits in each register.
  using Single = std::array<Two, n / 2>;

  [[gnu::always_inline]] static Single single(const Limb* a) {
    Single digits;
    CPABE_UNROLLED for (std::size_t i = 0; i < n; i += 2) digits[i / 2] = at(a, i);
    return digits;
  }

  // By digit i of one number, for both lanes.
  [[gnu::always_inline]] static void add_product(Column& column, bool first, Two b, const Single& a,
                                                 std::size_t i) {
    const Two two = a[i / 2];
    if (first) {
      column = i % 2 == 0 ? vmull_lane_s32(b, two, 0) : vmull_lane_s32(b, two, 1);
    } else {
      column = i % 2 == 0 ? vmlal_lane_s32(column, b, two, 0) : vmlal_lane_s32(column, b, two, 1);
    }
  }

  // Montgomery's reduction, with a multiplier of about R / 2 at most in size. A product is below
  // 2 p^2 in size and 6 p < R, so the result lies between -p and p.
  template <std::size_t elements>
  [[gnu::noinline]] static void store_reduced(Limb* out, const Product& product) {
    constexpr auto minus_inverse = static_cast<std::int32_t>(M::minus_inverse << (32 - bits));
    const Single p = single(in_memory(modulus.data()));
    const std::int64_t* next = product.data();
    Pair m, digits;
    Column below{};
    CPABE_UNROLLED for (std::size_t first = 0; first < columns; first += width) {
      Block block = take_block(next, first);
      const auto add_row = [&](std::size_t i) __attribute__((always_inline)) {
        CPABE_UNROLLED for (std::size_t k = first; k < first + width; ++k) {
          if (k >= i && k - i < count) add_product(block[k - first], false, m[i], p, k - i);
        }
      };
      CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
        if (i < first) add_row(i);
      }
      CPABE_UNROLLED for (std::size_t k = first; k < first + width; ++k) {
        if (k >= columns) continue;
        Column& column = block[k - first];
        if (k > 0) column = vsraq_n_s64(column, below, bits);
        if (k < count) {
          m[k] = vshr_n_s32(vmul_n_s32(vmovn_s64(column), minus_inverse), 32 - bits);
          add_row(k);
        } else {
          digits[k - count] = vmovn_s64(column) & full;
        }
        below = column;
      }
    }
    digits[count - 1] = vshrn_n_s64(below, bits);
    store<elements, Range::either_side_of_zero>(out, digits);
  }

  template <std::size_t elements>
  [[gnu::always_inline]] static void two_products(Limb* out, const Pair& a, const Pair& b) {
    Product product;
    multiply(product, [&](Column& column, bool first, std::size_t i, std::size_t j) {
      add_product(column, first, a[i], b[j]);
    });
    store_reduced<elements>(out, product);
  }

  // One number times each of two. Any more at once would not fit the registers.
  template <bool onto>
  [[gnu::always_inline]] static void scale(Product& product, const Single& a, const Pair& b) {
    multiply<onto>(product, [&](Column& column, bool first, std::size_t i, std::size_t j) {
      add_product(column, first, b[j], a, i);
    });
  }

  template <std::size_t elements, bool subtract>
  static void combine(Limb* out, const Limb* a, const Limb* b) {
    constexpr std::size_t second = (elements - 1) * n;
    if constexpr (subtract) {
      store<elements, Range::either_side_of_zero>(
          out, interleave(difference(a, b), difference(a + second, b + second)));
    } else {
      store<elements, Range::below_twice_p>(out,
                                            interleave(sum(a, b), sum(a + second, b + second)));
    }
  }

  template <std::size_t elements>
  static void copy(Limb* out, const Limb* a) {
    CPABE_UNROLLED for (std::size_t i = 0; i < elements * n; i += 2) put(out, i, at(a, i));
  }

  // 2 (a step b) + a.
  template <BinaryKernel* step>
  static void triple(Limb* out, const Limb* a, const Limb* b) {
    Limbs<2 * n> part;
    step(part.data(), a, b);
    fp2_add(part.data(), part.data(), part.data());
    fp2_add(out, part.data(), a);
  }

 public:
  static constexpr BinaryKernel* add = combine<1, false>;
  static constexpr BinaryKernel* sub = combine<1, true>;
  static constexpr BinaryKernel* fp2_add = combine<2, false>;
  static constexpr BinaryKernel* fp2_sub = combine<2, true>;
  static constexpr BinaryKernel* fp2_triple_minus = triple<fp2_sub>;
  static constexpr BinaryKernel* fp2_triple_plus = triple<fp2_add>;

  static void fp2_times_xi(Limb* out, const Limb* a) {
    const Limb* const p = in_memory(modulus.data());
    const auto sum_less_p = [&](std::size_t i) { return sum(a, a + n)(i) - at(p, i); };
    store<2, Range::either_side_of_zero>(out, interleave(difference(a, a + n), sum_less_p));
  }

  // Each digit of the even number a or a + p hands its lowest bit down.
  static void half(Limb* out, const Limb* a) {
    const Limb* const p = in_memory(modulus_twice.data());
    Pair even = interleave(number(a), number(a)), halved;
    const Two odd = -(even[0] & 1);
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) even[i] += odd & at(p, 2 * i);
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
      halved[i] = even[i] >> 1;
      if (i + 1 < count) halved[i] += (even[i + 1] & 1) << (bits - 1);
    }
    store<1, Range::either_side_of_zero>(out, halved);
  }

  static void mul(Limb* out, const Limb* a, const Limb* b) {
    two_products<1>(out, interleave(number(a), number(a)), interleave(number(b), number(b)));
  }

  static void square(Limb* out, const Limb* a) {
    const Pair digits = interleave(number(a), number(a));
    Product product;
    multiply(product, [&](Column& column, bool first, std::size_t i, std::size_t j) {
      if (i <= j) add_product(column, first, i == j ? digits[i] : digits[i] + digits[i], digits[j]);
    });
    store_reduced<1>(out, product);
  }

  static void square_repeatedly(Limb* out, const Limb* a, std::size_t times) {
    square(out, a);
    while (--times != 0) square(out, out);
  }

  static void mul_two(Limb* out, const Limb* a, const Limb* b, const Limb* c, const Limb* d) {
    two_products<2>(out, interleave(number(a), number(c)), interleave(number(b), number(d)));
  }

  // a0 (b0, b1) + a1 (-b1, b0). Karatsuba's three products would take two passes as well.
  static void fp2_mul(Limb* out, const Limb* a, const Limb* b) {
    Product product;
    scale<false>(product, single(a), interleave(number(b), number(b + n)));
    b = in_memory(b);
    const auto minus_b1 = [b](std::size_t i) { return -at(b + n, i); };
    scale<true>(product, single(a + n), interleave(minus_b1, number(b)));
    store_reduced<2>(out, product);
  }

  // (a0 + a1)(a0 - a1) + 2 a0 a1 u.
  static void fp2_square(Limb* out, const Limb* a) {
    two_products<2>(out, interleave(sum(a, a + n), sum(a, a)),
                    interleave(difference(a, a + n), number(a + n)));
  }

  static constexpr BinaryKernel *mul_wide = mul, *wide_add = add, *wide_sub = sub;
  static constexpr BinaryKernel *fp2_mul_wide = fp2_mul, *fp2_wide_add = fp2_add,
                                *fp2_wide_sub = fp2_sub;
  static constexpr UnaryKernel *square_wide = square, *fp2_square_wide = fp2_square,
                               *fp2_wide_times_xi = fp2_times_xi;
  static constexpr UnaryKernel *reduce = copy<1>, *fp2_reduce = copy<2>;
};

template <std::size_t stripe>
[[gnu::always_inline]] inline void scan_stripe(Limb* out, const Limb* entry, std::size_t size,
                                               std::size_t count, uint32x4_t wanted) {
  std::array<uint32x4_t, stripe> found{};
  for (; count != 0; --count, entry += size, wanted -= 1) {
    const uint32x4_t mask = vceqq_u32(wanted, uint32x4_t{});
    CPABE_UNROLLED for (std::size_t i = 0; i < stripe; ++i) {
      found[i] = vbslq_u32(mask, vld1q_u32(entry + 4 * i), found[i]);
    }
  }
  CPABE_UNROLLED for (std::size_t i = 0; i < stripe; ++i) vst1q_u32(out + 4 * i, found[i]);
}

}  // namespace

// The last stripe may overlap the one before it. An entry has two elements or more, so at least 20
// limbs.
void scan_digits(Limb* out, const Limb* table, std::size_t size, std::size_t count,
                 unsigned index) {
  constexpr std::size_t stripe = 5, limbs = 4 * stripe;
  for (std::size_t next = 0; next < size; next += limbs) {
    const std::size_t at = next + limbs <= size ? next : size - limbs;
    scan_stripe<stripe>(out + at, table + at, size, count, vdupq_n_u32(index));
  }
}

template <class Modulus>
Kernels neon_kernels() {
  Kernels table = kernels_from<DigitKernels<Modulus>>();
  table.mul_two = table.mul_two_wide = DigitKernels<Modulus>::mul_two;
  return table;
}

#define INSTANTIATE(curve) template Kernels neon_kernels<curve::BaseModulus>();
CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(INSTANTIATE)

}  // namespace cpabe
