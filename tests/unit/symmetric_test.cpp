// Shirase's symmetric pairing, and BSW over it as Anh et al. run it.
#include "abe/scheme.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

class Symmetric {
 public:
  explicit Symmetric(const CurveInfo& curve)
      : engine(curve.engine()), field(engine.scalars()), group(engine.symmetric()) {}

  Elements of_g(const Scalar& k) const { return group.multiply(group.generator(), k); }

  Elements pair(const Elements& a, const Elements& b) const {
    Choice valid = Choice::yes();
    Elements value = group.pair(a, b, valid);
    REQUIRE(valid.reveal());
    return value;
  }

  Elements power(const Elements& base, const Scalar& k) const {
    return engine.gt().multiply(base, Scalars{k});
  }

  bool same(const Elements& a, const Elements& b) const {
    return engine.gt().encode(a) == engine.gt().encode(b);
  }

  const Engine& engine;
  const ScalarField& field;
  const SymmetricPairing& group;
};

TEST_CASE("the symmetric pairing is symmetric, bilinear and not degenerate") {
  for (const CurveInfo& curve : all_curves()) {
    INFO(curve.name);
    const Symmetric s(curve);
    const Scalars k = abe::Coins::fresh(s.engine).draw("k", 2);
    const Elements g = s.group.generator(), a = s.of_g(k[0]), b = s.of_g(k[1]);
    const SourceGroup &g1 = s.engine.g1(), &g2 = s.engine.g2();
    CHECK(g1.encode(s.group.ext1(a)) == g1.encode(g1.multiply_generator(Scalars{k[0]})));
    CHECK(g2.encode(s.group.ext2(a)) == g2.encode(g2.multiply_generator(Scalars{k[0]})));

    const Elements unit = s.pair(g, g), value = s.pair(a, b);
    CHECK(s.engine.gt().are_generators(unit).reveal());
    CHECK(s.same(value, s.pair(b, a)));
    CHECK(s.same(value, s.power(unit, s.field.multiply(k[0], k[1]))));
    CHECK(s.same(s.pair(s.group.add(a, g), b), s.engine.gt().add(value, s.power(unit, k[1]))));

    Choice valid = Choice::yes();
    s.group.pair(g, s.group.from_g1(g1.generator()), valid);
    CHECK_FALSE(valid.reveal());
  }
}

TEST_CASE("BSW over the symmetric pairing recovers the Z of the asymmetric scheme") {
  const abe::Scheme& bsw = *abe::find_scheme("bsw");
  for (const CurveInfo& curve : all_curves()) {
    if (curve.security_bits > 150) continue;  // the paper's degree is 12
    INFO(curve.name);
    const Symmetric s(curve);
    const abe::Coins coins = abe::Coins::fresh(s.engine);
    const policy::Lsss lsss(tree_of("professor and engineering"));

    abe::AuthorityMaterial authority = bsw.setup(s.engine, coins);
    const auto kem = bsw.bind(curve, authority.parameters);
    Choice valid = Choice::yes();
    abe::Material key = kem->issue(authority.master, lsss.labels(), coins, valid);
    abe::Encapsulation made = kem->encapsulate(lsss, coins);
    const Elements z = kem->decapsulate(
        key, made.capsule, abe::Recombination::find(s.engine, lsss, lsss.labels()).value(), valid);

    // The same scalars, with g in the place of both P and Q. The attributes stay in G1.
    const Scalar alpha = coins.draw("alpha")[0], beta = coins.draw("beta")[0];
    const Scalar t = coins.draw("t")[0];
    const Scalars t_x = coins.draw("part", 2), column = coins.draw("column", 2);
    const Scalars shares = lsss.shares(s.field, column);
    const Elements hashed =
        s.engine.g1().hash(lsss.labels(), "cpabe/1/bsw/" + std::string(curve.name) + "/g1");
    const Elements d = s.of_g(s.field.multiply(s.field.add(alpha, t), s.field.invert(beta)));
    Elements found = s.pair(s.of_g(s.field.multiply(column[0], beta)), d);
    for (std::size_t i = 0; i < 2; ++i) {
      const Elements h = s.group.from_g1(hashed.at(i));
      const Elements d_x = s.group.add(s.of_g(t), s.group.multiply(h, t_x[i]));
      const Group& gt = s.engine.gt();
      found = gt.add(found, s.pair(s.group.multiply(h, shares[i]), s.of_g(t_x[i])));
      found = gt.add(found, gt.negate(s.pair(d_x, s.of_g(shares[i]))));
    }
    CHECK(valid.reveal());
    CHECK(s.same(found, z));
    CHECK(s.same(found, made.z));
  }
}

}  // namespace
}  // namespace cpabe::testing
