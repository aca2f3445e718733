// The wasm backend: the kernels of engine/field/digits.hpp. WebAssembly has no carry flag and no
// high half of a product, but a column of products of short digits sums in 64 bits with neither.
#include <wasm_simd128.h>

#include <cstring>

#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"

// Every loop here has constant bounds, and must be fully unrolled to keep its values in locals.
#define CPABE_UNROLLED _Pragma("clang loop unroll(full)")

namespace cpabe {
namespace {

// All ones if the value is negative. A runtime may make a branch of the `select` instruction, so
// the optimiser must not learn that there are only two results.
std::uint64_t sign_mask(std::uint64_t value) {
  auto mask = static_cast<std::uint64_t>(static_cast<std::int64_t>(value) >> 63);
  asm("" : "+r"(mask));
  return mask;
}

// Sums take two digits at a time, as one word. A borrow crosses the gap of zeros above the lower
// digit by itself, and a carry does once that gap is filled with ones.
template <class M>
struct DigitSums {
  static constexpr std::size_t bits = M::digit_bits, n = Digits<M>::radix.size();
  static constexpr std::uint64_t full = (std::uint64_t{1} << bits) - 1, both = full | full << 32;
  static constexpr std::uint64_t gap = 0xffff'ffff ^ full;
  using Words = std::array<std::uint64_t, n / 2>;
  static constexpr auto p = std::bit_cast<Words>(Digits<M>::cut(M::value));

  [[gnu::always_inline]] static Words load(const Limb* a) {
    Words words;
    CPABE_UNROLLED for (std::size_t i = 0; i < n / 2; ++i) std::memcpy(&words[i], a + 2 * i, 8);
    return words;
  }

  [[gnu::always_inline]] static void store(Limb* out, const Words& words) {
    CPABE_UNROLLED for (std::size_t i = 0; i < n / 2; ++i) std::memcpy(out + 2 * i, &words[i], 8);
  }

  // The carry out of the top is dropped.
  [[gnu::always_inline]] static Words plus(Words a, const Words& b) {
    std::uint64_t carry = 0;
    CPABE_UNROLLED for (std::size_t i = 0; i < n / 2; ++i) {
      const std::uint64_t sum = a[i] + b[i] + gap + carry;
      carry = sum >> (32 + bits);
      a[i] = sum & both;
    }
    return a;
  }

  [[gnu::always_inline]] static Words plus_p_if(std::uint64_t mask, const Words& a) {
    Words term;
    CPABE_UNROLLED for (std::size_t i = 0; i < n / 2; ++i) term[i] = p[i] & mask;
    return plus(a, term);
  }

  // a - b, and p more if that is negative.
  [[gnu::always_inline]] static Words minus(Words a, const Words& b) {
    std::uint64_t difference = 0;
    CPABE_UNROLLED for (std::size_t i = 0; i < n / 2; ++i) {
      difference = a[i] - b[i] - (difference >> 63);
      a[i] = difference & both;
    }
    return plus_p_if(sign_mask(difference), a);
  }

  [[gnu::always_inline]] static void add(Limb* out, const Limb* a, const Limb* b) {
    store(out, minus(plus(load(a), load(b)), p));
  }

  [[gnu::always_inline]] static void sub(Limb* out, const Limb* a, const Limb* b) {
    store(out, minus(load(a), load(b)));
  }

  // Each digit of the even number a or a + p hands its lowest bit down.
  static void half(Limb* out, const Limb* a) {
    Limbs<n + 1> even{};
    store(even.data(), plus_p_if(sign_mask(std::uint64_t{a[0]} << 63), load(a)));
    CPABE_UNROLLED for (std::size_t i = 0; i < n; ++i) {
      out[i] = even[i] >> 1 | (even[i + 1] & 1) << (bits - 1);
    }
  }

  static constexpr BinaryKernel *wide_add = add, *wide_sub = sub;
};

// Digits are signed inside a product, so a difference needs no multiple of p to keep it positive.
template <class M>
class DigitKernels : public WithFp2Sums<DigitSums<M>> {
  using Sums = DigitSums<M>;
  static constexpr std::size_t bits = M::digit_bits, count = M::digit_count, n = Sums::n;
  static constexpr std::size_t columns = 2 * count - 1;
  using Number = std::array<std::int64_t, count>;
  using Product = std::array<std::int64_t, columns>;
  static constexpr auto p = Digits<M>::cut(M::value);

  // For each digit, a column takes at most two products, and half as much from the reduction.
  static_assert(5 * count < std::size_t{1} << (64 - 2 * bits));

  [[gnu::always_inline]] static Number load(const Limb* a) {
    Number digits;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
      digits[i] = static_cast<std::int32_t>(a[i]);
    }
    return digits;
  }

  // Digit by digit, with no carry.
  template <int sign>
  [[gnu::always_inline]] static Limbs<n> loose_sum(const Limb* a, const Limb* b) {
    using Pair = Limb __attribute__((vector_size(8)));
    Limbs<n> sum;
    CPABE_UNROLLED for (std::size_t i = 0; i < n; i += 2) {
      Pair first, second;
      std::memcpy(&first, a + i, sizeof first);
      std::memcpy(&second, b + i, sizeof second);
      first = sign < 0 ? first - second : first + second;
      std::memcpy(&sum[i], &first, sizeof first);
    }
    return sum;
  }

  [[gnu::always_inline]] static std::int64_t column(const Number& a, const Number& b,
                                                    std::size_t k) {
    std::int64_t sum = 0;
    CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
      if (i <= k && k - i < count) sum += a[i] * b[k - i];
    }
    return sum;
  }

  // Montgomery's reduction, with a multiplier of about R / 2 at most in size. A product is below
  // 2 p^2 in size and 6 p < R, so the result lies between -p and p.
  template <class Column>
  [[gnu::always_inline]] static void store_reduced(Limb* out, Column column_at) {
    constexpr std::uint64_t minus_inverse = M::minus_inverse << (64 - bits);
    Number m;
    typename Sums::Words words{};
    std::int64_t below = 0;
    CPABE_UNROLLED for (std::size_t k = 0; k < 2 * count; ++k) {
      std::int64_t sum = k < columns ? column_at(k) : 0;
      CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
        if (i < k && k - i < count) sum += m[i] * p[k - i];
      }
      sum += below;
      if (k < count) {
        m[k] = static_cast<std::int64_t>(sum * minus_inverse) >> (64 - bits);
        sum += m[k] * p[0];
      } else {
        words[(k - count) / 2] |= (sum & Sums::full) << (k - count) % 2 * 32;
      }
      below = sum >> bits;
    }
    if constexpr (count % 2 != 0) words.back() |= (below & Sums::full) << 32;
    Sums::store(out, Sums::plus_p_if(sign_mask(below), words));
  }

  [[gnu::noinline]] static void multiply(Product& out, const Limb* a, const Limb* b) {
    const Number first = load(a), second = load(b);
    CPABE_UNROLLED for (std::size_t k = 0; k < columns; ++k) out[k] = column(first, second, k);
  }

  [[gnu::noinline]] static void mul_onto(Limb* out, const Product& start, const Limb* a,
                                         const Limb* b) {
    const Number first = load(a), second = load(b);
    store_reduced(
        out, [&](std::size_t k)
                 __attribute__((always_inline)) { return start[k] + column(first, second, k); });
  }

  template <std::size_t elements>
  static void copy(Limb* out, const Limb* a) {
    CPABE_UNROLLED for (std::size_t i = 0; i < elements * n; i += n) {
      Sums::store(out + i, Sums::load(a + i));
    }
  }

 public:
  [[gnu::noinline]] static void mul(Limb* out, const Limb* a, const Limb* b) {
    const Number first = load(a), second = load(b);
    store_reduced(
        out, [&](std::size_t k)
                 __attribute__((always_inline)) { return column(first, second, k); });
  }

  [[gnu::noinline]] static void square(Limb* out, const Limb* a) {
    const Number digits = load(a);
    store_reduced(
        out, [&](std::size_t k) __attribute__((always_inline)) {
          std::int64_t sum = 0;
          CPABE_UNROLLED for (std::size_t i = 0; i < count; ++i) {
            if (2 * i < k && k - i < count) sum += digits[i] * digits[k - i];
          }
          return 2 * sum + (k % 2 == 0 ? digits[k / 2] * digits[k / 2] : 0);
        });
  }

  static void square_repeatedly(Limb* out, const Limb* a, std::size_t times) {
    square(out, a);
    while (--times != 0) square(out, out);
  }

  // With k = (a0 - a1) b1, the product is k + a0 (b0 - b1) + (k + a1 (b0 + b1)) u.
  static void fp2_mul(Limb* out, const Limb* a, const Limb* b) {
    const Limbs<n> difference = loose_sum<-1>(b, b + n), sum = loose_sum<1>(b, b + n);
    Product shared;
    multiply(shared, loose_sum<-1>(a, a + n).data(), b + n);
    mul_onto(out, shared, a, difference.data());
    mul_onto(out + n, shared, a + n, sum.data());
  }

  // (a0 + a1)(a0 - a1) + 2 a0 a1 u.
  static void fp2_square(Limb* out, const Limb* a) {
    const Limbs<n> sum = loose_sum<1>(a, a + n), difference = loose_sum<-1>(a, a + n);
    mul(out + n, loose_sum<1>(a, a).data(), a + n);
    mul(out, sum.data(), difference.data());
  }

  static constexpr BinaryKernel *mul_wide = mul, *fp2_mul_wide = fp2_mul;
  static constexpr BinaryKernel *fp2_wide_add = DigitKernels::fp2_add,
                                *fp2_wide_sub = DigitKernels::fp2_sub;
  static constexpr UnaryKernel *square_wide = square, *fp2_square_wide = fp2_square,
                               *fp2_wide_times_xi = DigitKernels::fp2_times_xi;
  static constexpr UnaryKernel *reduce = copy<1>, *fp2_reduce = copy<2>;
};

}  // namespace

// An entry has an even number of elements, and so whole vectors.
void scan_digits(Limb* out, const Limb* table, std::size_t size, std::size_t count,
                 unsigned index) {
  for (std::size_t at = 0; at < size; at += 4) {
    v128_t found{}, wanted = wasm_u32x4_splat(index);
    for (const Limb* entry = table + at; entry < table + count * size; entry += size) {
      found = wasm_v128_bitselect(wasm_v128_load(entry), found, wasm_i32x4_eq(wanted, v128_t{}));
      wanted = wasm_i32x4_sub(wanted, wasm_i32x4_splat(1));
    }
    wasm_v128_store(out + at, found);
  }
}

template <class Modulus>
Kernels wasm_kernels() {
  return kernels_from<DigitKernels<Modulus>>();
}

#define INSTANTIATE(curve) template Kernels wasm_kernels<curve::BaseModulus>();
CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(INSTANTIATE)

}  // namespace cpabe
