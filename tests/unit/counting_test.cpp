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
      {bn.single, {10025, 4984}},  {bn.single_fixed, {7812, 3818}},
      {bn.more, {3370, 2244}},     {bn.more_fixed, {1964, 1124}},
      {bls.single, {12614, 6386}}, {bls.single_fixed, {10495, 5270}},
      {bls.more, {3258, 2170}},    {bls.more_fixed, {1908, 1092}}};
  for (const auto& [counted, expected] : documented) {
    CHECK(counted.products == expected.products);
    CHECK(counted.reductions == expected.reductions);
  }
}

}  // namespace
}  // namespace cpabe::testing
