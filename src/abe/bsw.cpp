#include "abe/bsw.hpp"

#include "abe/bases.hpp"
#include "abe/pairing_product.hpp"

namespace cpabe::abe {

class Bsw::Instance final : public Kem {
 public:
  Instance(const Bsw& scheme, const CurveInfo& curve, Material& parameters)
      : engine_(curve.engine()),
        g1_(engine_.g1()),
        g2_(engine_.g2()),
        h_(parameters[h]),
        f_(parameters[f]),
        y_(parameters[Y]),
        hashed_(g1_, scheme.hash_domain(curve, g1)) {}

  void prepare(Labels labels, std::size_t operations) override {
    for (Base* base : {&h_, &f_, &y_}) base->expect(static_cast<double>(operations));
    hashed_.expect(labels, operations);
  }

  Material issue(Material& master, Labels labels, const Coins& coins, Choice& valid) override {
    return blinding(master[0].all(valid), labels, coins);
  }

  // t and each t_x gain a fresh term, so the result is distributed like a key from the authority.
  Material delegate(Material& parent, std::span<const std::size_t> parts, Labels labels,
                    const Coins& coins, Choice& valid) override {
    Material key = blinding(parent[D].all(valid), labels, coins);
    for (const KeyStrip strip : {D_x, D_prime_x}) {
      key[strip].add(parent[strip].pick(parts, valid), valid);
    }
    return key;
  }

  Encapsulation encapsulate(const policy::Lsss& lsss, const Coins& coins) override {
    const Scalars column = coins.draw("column", lsss.columns());
    const Scalars shares = lsss.shares(engine_.scalars(), column);
    const auto s = std::span(column).first(1);
    return {{{engine_, g1, h_.multiply(s)},
             {engine_, g2, g2_.multiply_generator(shares)},
             {engine_, g1, hashed_.multiply(lsss.labels(), shares)}},
            y_.multiply(s)};
  }

  // Z^Delta = e([Delta]C, D) prod (e(C'_i, D'_rho(i)) / e(D_rho(i), C_i))^n_i, with n = Delta w.
  Elements decapsulate(Material& key, Material& capsule, const Recombination& recombination,
                       Choice& valid) override {
    PairingProduct product(engine_);
    product.add(key[D], g1_.multiply_short_vartime(capsule[C].all(valid),
                                                   std::array{recombination.delta()}));
    product.add_rows(recombination, key[D_prime_x],
                     capsule[C_prime_i].pick(recombination.rows(), valid));
    product.add_rows(recombination, key[D_x],
                     g2_.negate(capsule[C_i].pick(recombination.rows(), valid)));
    return recombination.divide_by_delta(product.evaluate(valid));
  }

  Elements recover(Material& master, Material& capsule, Choice& valid) override {
    PairingProduct product(engine_);
    product.add(master[0], capsule[C].all(valid));
    return product.evaluate(valid);
  }

 private:
  // (start + [t]f, [t]P + [t_x]H(x), [t_x]Q) for a fresh t and fresh t_x.
  Material blinding(const Elements& start, Labels labels, const Coins& coins) {
    const Scalars t = coins.draw("t"), t_x = coins.draw("part", labels.size());
    const Elements t_p = g1_.multiply_generator(t).repeated(labels.size());
    return {{engine_, g2, g2_.add(start, f_.multiply(t))},
            {engine_, g1, g1_.add(t_p, hashed_.multiply(labels, t_x))},
            {engine_, g2, g2_.multiply_generator(t_x)}};
  }

  const Engine& engine_;
  const SourceGroup &g1_, &g2_;
  Base h_, f_, y_;
  HashedBases hashed_;
};

AuthorityMaterial Bsw::setup(const Engine& engine, const Coins& coins) const {
  const ScalarField& field = engine.scalars();
  const Scalars beta = coins.draw("beta"), over_beta{field.invert(beta[0])};
  const Elements beta_p = engine.g1().multiply_generator(beta);
  const Elements master =
      engine.g2().multiply_generator(Scalars{field.multiply(coins.draw("alpha")[0], over_beta[0])});
  Choice valid = Choice::yes();  // both are generators by construction
  return {{{engine, g1, beta_p},
           {engine, g2, engine.g2().multiply_generator(over_beta)},
           {engine, gt, engine.pair({beta_p, master, {}, {}}, valid)}},
          {{engine, g2, master}}};
}

std::unique_ptr<Kem> Bsw::bind(const CurveInfo& curve, Material parameters) const {
  return std::make_unique<Instance>(*this, curve, parameters);
}

}  // namespace cpabe::abe
