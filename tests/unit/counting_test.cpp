// The same pairing code over a field that counts, as the papers count: integer products and
// Montgomery reductions. docs/performance.md sets these figures beside theirs.
#include "engine/pairing/curves/bls12_381.hpp"
#include "engine/pairing/curves/bn254.hpp"
#include "engine/pairing/miller.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

// The divsteps of an inversion are not products of this size, and go uncounted.
struct Counts {
  long products = 0, reductions = 0;
} counts;

template <class Modulus>
struct Counted : Modulus {};

template <class Modulus>
struct CountingFp : PortableFp<Modulus> {
  using Plain = PortableFp<Modulus>;

  static void mul_wide(Limb* out, const Limb* a, const Limb* b) {
    ++counts.products;
    Plain::mul_wide(out, a, b);
  }
  static void reduce(Limb* out, const Limb* a) {
    ++counts.reductions;
    Plain::reduce(out, a);
  }
  static void square_wide(Limb* out, const Limb* a) { mul_wide(out, a, a); }
};

template <class Curve>
struct Costs {
  using Loop = Miller<Curve>;
  using Modulus = typename Loop::Prime::Modulus;

  template <class Work>
  static Counts of(Work work) {
    counts = {};
    work();
    return counts;
  }

  template <class Pairs, class Seconds>
  Counts pairing(const Seconds& seconds, std::size_t count) const {
    return of([&] {
      Pairs pairs({ps.data(), count}, {seconds.data(), count});
      Loop::final_exponentiation(Loop::loop(pairs));
    });
  }

  template <class Pairs, class Seconds>
  Counts one_more(const Seconds& seconds) const {
    const Counts many = pairing<Pairs>(seconds, 20), fewer = pairing<Pairs>(seconds, 19);
    return {many.products - fewer.products, many.reductions - fewer.reductions};
  }

  Costs() {
    kernels<Modulus> = kernels_from<WithFp2<WithProducts<CountingFp<Modulus>>>>();
    Choice valid = Choice::yes();
    Loop::precompute(qs[0], lines, valid);
    const std::vector<const typename Loop::Lines*> fixed(20, &lines);
    single = pairing<typename Loop::ProjectivePairs>(qs, 1);
    single_fixed = pairing<typename Loop::FixedPairs>(fixed, 1);
    more = one_more<typename Loop::AffinePairs>(qs);
    more_fixed = one_more<typename Loop::FixedPairs>(fixed);
  }

  std::vector<Affine<typename Loop::Prime>> ps{
      20, {Curve::G1::generator().x, Curve::G1::generator().y}};
  std::vector<Affine<typename Loop::Fq>> qs{20,
                                            {Curve::G2::generator().x, Curve::G2::generator().y}};
  typename Loop::Lines lines;
  Counts single, single_fixed, more, more_fixed;
};

TEST_CASE("a pairing takes the documented products and reductions", "[counts]") {
  const Costs<bn254::Curve<Counted<bn254::BaseModulus>>> bn;
  const Costs<bls12_381::Curve<Counted<bls12_381::BaseModulus>>> bls;
  const std::vector<std::pair<Counts, Counts>> documented = {
      {bn.single, {10011, 4984}},  {bn.single_fixed, {7798, 3818}},
      {bn.more, {3370, 2244}},     {bn.more_fixed, {1964, 1124}},
      {bls.single, {12600, 6386}}, {bls.single_fixed, {10481, 5270}},
      {bls.more, {3258, 2170}},    {bls.more_fixed, {1908, 1092}}};
  for (const auto& [counted, expected] : documented) {
    CHECK(counted.products == expected.products);
    CHECK(counted.reductions == expected.reductions);
  }
}

// The rows of Aranha et al.'s Table 1 and of Sanchez and Rodriguez-Henriquez's Tables 1 and 2.
TEST_CASE("each operation takes the documented products and reductions", "[counts]") {
  using Curve = bn254::Curve<Counted<bn254::BaseModulus>>;
  using Loop = Miller<Curve>;
  using Fq = Loop::Fq;
  const Costs<Curve> costs;
  const auto p = costs.ps[0];
  const auto q = costs.qs[0];
  const UnitPoint<Loop::Prime> unit_p{p.x, p.y};
  const Line<Fq> line{q.x, q.y, q.x};
  const UnitLine<Fq> unit{q.x, q.y};
  const Cubic<Fq> cubic{q.x, q.y, q.x};
  const Loop::Fk f{cubic, cubic};
  const Curve::Target unitary{f};
  const Compressed<Fq> compressed = Compressed<Fq>::of(f);
  Homogeneous<Fq> t{q.x, q.y, q.x};
  Loop::ProjectivePairs projective({&p, 1}, {&q, 1});
  Loop::AffinePairs affine({&p, 1}, {&q, 1}), stepped({&p, 1}, {&q, 1});
  Loop::Fk running = f;
  const std::size_t addition = static_cast<std::size_t>(
      std::ranges::find_if(Loop::steps, [](MillerStep step) { return step.sign != 0; }) -
      Loop::steps.begin());

  const auto check = [&](const char* name, Counts expected, auto work) {
    const Counts counted = Costs<Curve>::of(work);
    INFO(name);
    CHECK(counted.products == expected.products);
    CHECK(counted.reductions == expected.reductions);
  };
  check("Fp2 product", {3, 2}, [&] { return q.x * q.y; });
  check("Fp2 square", {2, 2}, [&] { return square(q.x); });
  check("Fp2 inverse", {4, 4}, [&] { return inverse(q.x); });
  check("Fp4 square", {6, 4}, [&] { return square(Quadratic<Fq>{q.x, q.y}); });
  check("Fp6 product", {18, 6}, [&] { return cubic * cubic; });
  check("Fp6 square", {11, 6}, [&] { return reduce(square_wide(cubic)); });
  check("Fp6 inverse", {37, 18}, [&] { return inverse(cubic); });
  check("Fp12 product", {54, 12}, [&] { return f * f; });
  check("Fp12 complex square", {36, 12}, [&] { return square(f); });
  check("Fp12 Chung-Hasan square", {33, 12}, [&] { return chung_hasan_square(f); });
  check("Fp12 inverse", {95, 36}, [&] { return inverse(f); });
  check("Fp12 Frobenius", {15, 10}, [&] { return Curve::psi(unitary); });
  check("cyclotomic square", {18, 12}, [&] { return twice(unitary); });
  check("compressed square", {12, 8}, [&] { return square(compressed); });
  check("decompression of two", {47, 38}, [&] {
    return decompress(std::array{compressed, compressed});
  });
  check("sparse, projective", {37, 16}, [&] { return times_line<false>(f, line, p); });
  check("sparse, affine", {28, 16}, [&] { return times_line<false>(f, unit, unit_p); });
  check("sparser, projective", {26, 18}, [&] { return line_times_line<false>(line, line, p); });
  check("sparser, affine", {17, 14}, [&] { return line_times_line<false>(unit, unit, unit_p); });
  check("doubling, projective", {21, 16}, [&] { t.double_in_place(Curve::times_3_twist_b); });
  check("addition, projective", {37, 22}, [&] { t.add_in_place(q); });
  check("doubling and sparse, affine", {45, 30}, [&] { stepped.multiply(running, 0); });
  check("addition and sparse, affine", {43, 28}, [&] { stepped.multiply(running, addition); });
  check("Frobenius on G2", {6, 4}, [&] { return Curve::G2::endomorphism(q); });
  check("Miller loop, projective", {6442, 3044}, [&] { Loop::loop(projective); });
  check("Miller loop, affine", {5424, 2856}, [&] { Loop::loop(affine); });
  check("power by the seed", {899, 558}, [&] { Curve::times_seed(unitary); });
  check("final exponentiation", {3569, 1940}, [&] { Loop::final_exponentiation(f); });
}

}  // namespace
}  // namespace cpabe::testing
