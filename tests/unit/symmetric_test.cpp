// Shirase's symmetric pairing, and BSW over it as Anh et al. run it.
#include "speed/protocol.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

class Symmetric {
 public:
  explicit Symmetric(const CurveInfo& curve)
      : engine(curve.engine()), field(engine.scalars()), group(*engine.symmetric()) {}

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
    if (curve.engine().symmetric() == nullptr) continue;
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

    // Sums are made over the target field, and multiples by way of the components.
    const Elements five = s.group.add(s.group.add(s.group.add(a, a), s.group.add(a, a)), a);
    CHECK(s.same(s.pair(five, five),
                 s.power(s.pair(a, s.group.multiply(a, s.field.from_integer_vartime(5))),
                         s.field.from_integer_vartime(5))));

    Choice valid = Choice::yes();
    s.group.pair(g, s.group.from_g1(g1.generator()), valid);
    CHECK_FALSE(valid.reveal());
  }
}

TEST_CASE("what is timed recovers its secret: each scheme, and BSW over the symmetric pairing") {
  const policy::Node policy = tree_of("a and 2 of (b, other, c)");
  const std::vector<std::string> held = policy::Lsss(tree_of("c and b and a")).labels();
  for (const CurveInfo& curve : all_curves()) {
    INFO(curve.name);
    const auto check = [&](const std::unique_ptr<speed::Protocol>& protocol) {
      const Group& gt = curve.engine().gt();
      CHECK(gt.are_generators(protocol->encapsulated()).reveal());
      CHECK(gt.encode(protocol->decrypt()) == gt.encode(protocol->encapsulated()));
    };
    if (curve.engine().symmetric() != nullptr) check(speed::symmetric_bsw(curve, policy, held));
    if (&curve != all_curves().data()) continue;
    for (const abe::Scheme* const scheme : abe::all_schemes()) {
      if (scheme->is_identity_based()) continue;
      for (const bool prepared : {false, true}) {
        check(speed::protocol_of(curve, *scheme, policy, held, prepared));
      }
    }
  }
}

TEST_CASE("the pairing of type-a is symmetric") {
  const CurveInfo* const curve = find_curve("type-a");
  if (curve == nullptr) return;  // a build for tests may leave it out
  const Engine& engine = curve->engine();
  const Elements points = engine.g1().hash(std::vector<std::string>{"one", "two"}, "cpabe/test");
  Choice valid = Choice::yes();
  const Elements value = engine.pair({points.at(0), points.at(1), {}, {}}, valid);
  CHECK(engine.gt().encode(value) ==
        engine.gt().encode(engine.pair({points.at(1), points.at(0), {}, {}}, valid)));
  CHECK((valid & engine.gt().are_generators(value)).reveal());
}

}  // namespace
}  // namespace cpabe::testing
