// The lanes of the avx512-ifma backend, which multiplies whole vectors: one instruction adds the
// lower 52 bits of a product, and another the upper. This file alone is compiled for AVX-512 IFMA.
#include "asm/x86_64/vector_unit.hpp"
#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"
#include "engine/field/lane_kernels.hpp"

namespace cpabe {
namespace {

// In the shape of ByDigits. A column takes 2 n terms of 52 bits from each product.
template <class M>
struct ByWholeVectors {
  static constexpr std::size_t n = Lanes<M>::vectors;
  using Vector = VectorUnit::Vector;
  using Vectors = std::array<Vector, n>;
  using Product = std::array<Vector, 2 * n>;
  static constexpr bool works_on_vectors = true;

  [[gnu::always_inline]] static void multiply(Product& out, const Vectors& a, const Vectors& b) {
    out = {};
    multiply_onto(out, a, b);
  }

  [[gnu::always_inline]] static void multiply_onto(Product& out, const Vectors& a,
                                                   const Vectors& b) {
    CPABE_UNROLLED for (std::size_t i = 0; i < n; ++i) {
      CPABE_UNROLLED for (std::size_t j = 0; j < n; ++j) add_product(out, i + j, a[i], b[j]);
    }
  }

  [[gnu::always_inline]] static void square(Product& out, const Vectors& a) {
    out = {};
    CPABE_UNROLLED for (std::size_t i = 0; i < n; ++i) {
      CPABE_UNROLLED for (std::size_t j = 0; j < n; ++j) {
        if (j > i) add_product(out, i + j, a[i], a[j]);
      }
    }
    CPABE_UNROLLED for (Vector& column : out) column += column;
    CPABE_UNROLLED for (std::size_t i = 0; i < n; ++i) add_product(out, 2 * i, a[i], a[i]);
  }

  [[gnu::always_inline]] static void from_vectors(Product& out, const Product& wide) { out = wide; }

  [[gnu::always_inline]] static Product to_vectors(Product product) {
    CPABE_UNROLLED for (std::size_t k = 0; k + 1 < 2 * n; ++k) {
      product[k + 1] += product[k] >> lane_bits;
      product[k] &= (std::uint64_t{1} << lane_bits) - 1;
    }
    return product;
  }

  // A step of Montgomery's reduction: adds the multiple of p that clears vector i.
  [[gnu::always_inline]] static void clear(Product& product, std::size_t i) {
    const std::uint64_t* const p = in_memory(modulus);
    const Vector m = add_low(Vector{}, product[i], Vector{} + M::minus_inverse);
    // The vector is about to be cleared, so its carry is known: it is rounded up.
    product[i + 1] += (product[i] + ((std::uint64_t{1} << lane_bits) - 1)) >> lane_bits;
    CPABE_UNROLLED for (std::size_t j = 0; j < n; ++j) {
      add_product(product, i + j, m, Vector{} + p[j]);
    }
  }

  [[gnu::always_inline]] static Vectors upper(const Product& product) {
    Vectors half;
    CPABE_UNROLLED for (std::size_t i = 0; i < n; ++i) half[i] = product[n + i];
    return half;
  }

  [[gnu::always_inline]] static Vectors reduce(Product product) {
    CPABE_UNROLLED for (std::size_t i = 0; i < n; ++i) clear(product, i);
    return upper(product);
  }

  // The same for a product of two factors below 2p, with half the wait between steps. A vector is
  // cleared by adding its product with 2^-52 mod p one place higher, which needs no m. That adds
  // far more than an ordinary step does, so two ordinary steps end it, to get below 2p.
  [[gnu::always_inline]] static Vectors reduce_product(Product product) {
    const std::uint64_t* const factor = in_memory(one_place_down);
    CPABE_UNROLLED for (std::size_t i = 0; i + 2 < n; ++i) {
      CPABE_UNROLLED for (std::size_t j = 0; j < n; ++j) {
        add_product(product, i + 1 + j, product[i], Vector{} + factor[j]);
      }
      product[i + 1] += product[i] >> lane_bits;
    }
    clear(product, n - 2);
    clear(product, n - 1);
    return upper(product);
  }

 private:
  static constexpr std::array<std::uint64_t, n> modulus = pieces_of<lane_bits, n>(M::value);
  static constexpr std::array<std::uint64_t, n> one_place_down =
      pieces_of<lane_bits, n>(change_radix<M>(std::remove_const_t<decltype(M::value)>{1},
                                              8 * sizeof(M::value) - lane_bits));

  [[gnu::always_inline]] static Vector add_low(Vector sum, Vector a, Vector b) {
    return Vector(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b)));
  }

  [[gnu::always_inline]] static void add_product(Product& to, std::size_t at, Vector a, Vector b) {
    to[at] = add_low(to[at], a, b);
    to[at + 1] = Vector(_mm512_madd52hi_epu64(__m512i(to[at + 1]), __m512i(a), __m512i(b)));
  }
};

}  // namespace

template <class Modulus>
const LaneKernels* ifma_lanes() {
  static constexpr LaneKernels table =
      lane_kernels_from<VectorUnit, Modulus, ByWholeVectors<Modulus>>(2);
  return &table;
}

#define INSTANTIATE(curve) template const LaneKernels* ifma_lanes<curve::BaseModulus>();
CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(INSTANTIATE)

}  // namespace cpabe
