#include "abe/bb1.hpp"

#include <stdexcept>

#include "abe/bases.hpp"
#include "abe/pairing_product.hpp"
#include "base/transcript.hpp"

namespace cpabe::abe {

class Bb1::Instance final : public Kem {
 public:
  Instance(const CurveInfo& curve, Material& parameters)
      : curve_(curve),
        engine_(curve.engine()),
        p_a_(parameters[P_a]),
        p_d_(parameters[P_d]),
        y_(parameters[Y]) {}

  void prepare(Labels labels, std::size_t operations) override {
    for (Base* base : {&p_a_, &p_d_, &y_}) base->expect(static_cast<double>(operations));
    parts_to_come_ = static_cast<double>(operations * labels.size());
  }

  Material issue(Material& master, Labels labels, const Coins& coins, Choice& valid) override {
    const SourceGroup& group = engine_.g2();
    const Elements m = master[M].all(valid);
    if (!q_a_ || !q_d_) {  // the parameters determine both
      q_a_.emplace(group, master[Q_a].all(valid)).expect(parts_to_come_);
      q_d_.emplace(group, master[Q_d].all(valid)).expect(parts_to_come_);
    }
    const Scalars w = coins.draw("part", labels.size());
    const Elements blinding =
        group.add(q_a_->multiply(times_identities(w, labels)), q_d_->multiply(w));
    return {{engine_, g2, group.add(m.repeated(labels.size()), blinding)},
            {engine_, g2, group.multiply_generator(w)}};
  }

  Material delegate(Material& /*parent*/, std::span<const std::size_t> /*parts*/, Labels /*labels*/,
                    const Coins& /*coins*/, Choice& /*valid*/) override {
    throw std::logic_error("bb1 has no delegation");
  }

  // Two identities under one s would give away [s]P_a, and with it a capsule for any third.
  Encapsulation encapsulate(const policy::Lsss& lsss, const Coins& coins) override {
    if (lsss.rows() != 1) throw std::logic_error("a capsule of bb1 is for one identity");
    const Scalars s = coins.draw("column");
    const Elements c2 =
        engine_.g1().add(p_a_.multiply(times_identities(s, lsss.labels())), p_d_.multiply(s));
    return {{{engine_, g1, engine_.g1().multiply_generator(s)}, {engine_, g1, c2}}, y_.multiply(s)};
  }

  // Z = e(C1, D0) / e(C2, D1).
  Elements decapsulate(Material& key, Material& capsule, const Recombination& recombination,
                       Choice& valid) override {
    const std::array part{recombination.parts().at(0)};
    PairingProduct product(engine_);
    product.add(key[D0_x], part, capsule[C1].all(valid));
    product.add(key[D1_x], part, engine_.g1().negate(capsule[C2].all(valid)));
    return product.evaluate(valid);
  }

  Elements recover(Material& master, Material& capsule, Choice& valid) override {
    PairingProduct product(engine_);
    product.add(master[M], capsule[C1].all(valid));
    return product.evaluate(valid);
  }

 private:
  // Multiplies each factor by its label's identity, a public scalar that is derived from the label.
  Scalars times_identities(Scalars factors, Labels labels) const {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const Coins hash(engine_, Transcript("identity").text(curve_.name).text(labels[i]).secret());
      factors[i] = engine_.scalars().multiply(factors[i], hash.draw("identity")[0]);
    }
    return factors;
  }

  const CurveInfo& curve_;
  const Engine& engine_;
  Base p_a_, p_d_, y_;
  std::optional<Base> q_a_, q_d_;
  double parts_to_come_ = 0;
};

AuthorityMaterial Bb1::setup(const Engine& engine, const Coins& coins) const {
  const Scalars alpha = coins.draw("alpha"), delta = coins.draw("delta");
  const auto of_p = [&](const Scalars& k) { return engine.g1().multiply_generator(k); };
  const auto of_q = [&](const Scalars& k) { return engine.g2().multiply_generator(k); };
  const Elements m = of_q({engine.scalars().multiply(alpha[0], coins.draw("beta")[0])});
  Choice valid = Choice::yes();  // both are generators by construction
  const Elements y = engine.pair({engine.g1().generator(), m, {}, {}}, valid);
  return {{{engine, g1, of_p(alpha)}, {engine, g1, of_p(delta)}, {engine, gt, y}},
          {{engine, g2, m}, {engine, g2, of_q(alpha)}, {engine, g2, of_q(delta)}}};
}

std::unique_ptr<Kem> Bb1::bind(const CurveInfo& curve, Material parameters) const {
  return std::make_unique<Instance>(curve, parameters);
}

}  // namespace cpabe::abe
