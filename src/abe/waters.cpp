#include "abe/waters.hpp"

#include "abe/bases.hpp"
#include "abe/pairing_product.hpp"

namespace cpabe::abe {

class Waters::Instance final : public Kem {
 public:
  Instance(const Waters& scheme, const CurveInfo& curve, Elements a, Elements y)
      : engine_(curve.engine()),
        p_(scheme.p_),
        q_(scheme.q_),
        p_group_(source_group_of(engine_, p_)),
        q_group_(source_group_of(engine_, q_)),
        a_(p_group_, std::move(a)),
        y_(engine_.gt(), std::move(y)),
        h_(p_group_, scheme.hash_domain(curve, p_)) {}

  void prepare(Labels labels, std::size_t operations) override {
    a_.expect(operations * labels.size());
    y_.expect(operations);
    h_.expect(labels, operations);
  }

  Material issue(Material& master, Labels labels, const Coins& coins, Choice& valid) override {
    return blinding(master[0].all(valid), labels, coins);
  }

  // Every part gains a fresh t', so the result is distributed like a key from the authority.
  Material delegate(Material& parent, std::span<const std::size_t> parts, Labels labels,
                    const Coins& coins, Choice& valid) override {
    Material key = blinding(parent[K].all(valid), labels, coins);
    key[L] = {engine_, q_, q_group_.add(key[L].all(valid), parent[L].all(valid))};
    key[K_x] = {engine_, p_, p_group_.add(key[K_x].all(valid), parent[K_x].pick(parts, valid))};
    return key;
  }

  Encapsulation encapsulate(const policy::Lsss& lsss, const Coins& coins) override {
    const Scalars column = coins.draw("column", lsss.columns()), r = coins.draw("row", lsss.rows());
    const auto s = std::span(column).first(1);
    const Elements shares = a_.multiply(lsss.shares(engine_.scalars(), column));
    const Elements masks = h_.multiply(lsss.labels(), r);
    return {{{engine_, q_, q_group_.multiply_generator(s)},
             {engine_, p_, p_group_.add(shares, p_group_.negate(masks))},
             {engine_, q_, q_group_.multiply_generator(r)}},
            y_.multiply(s)};
  }

  // Z^-Delta = e(K, -[Delta]C') e(sum of [n_i]C_i, L) prod e(K_rho(i), D_i)^n_i, with n = Delta w.
  Elements decapsulate(Material& key, Material& capsule, const Recombination& recombination,
                       Choice& valid) override {
    const Elements c = capsule[C_i].pick(recombination.rows(), valid);
    const Elements d = capsule[D_i].pick(recombination.rows(), valid);
    PairingProduct product(engine_);
    product.add(key[K], q_group_.multiply_short_vartime(capsule[C_prime].all(valid),
                                                        std::array{-recombination.delta()}));
    product.add(key[L], p_group_.sum(recombination.weigh(p_group_, c)));

    // A weight goes on the side that lies in G1, where it is cheaper, unless rows are merged.
    std::vector<std::size_t> weighed_parts, lone_positions, plain_parts;
    Elements merged_d;
    for (const auto& [part, positions] : recombination.merged()) {
      if (p_ == GroupName::g1 && positions.size() == 1) {
        weighed_parts.push_back(part);
        lone_positions.push_back(positions[0]);
      } else {
        plain_parts.push_back(part);
        merged_d.append(q_group_.sum(recombination.weigh(q_group_, d.pick(positions), positions)));
      }
    }
    product.add(p_,
                recombination.weigh(p_group_, key[K_x].pick(weighed_parts, valid), lone_positions),
                d.pick(lone_positions));
    product.add(key[K_x], plain_parts, merged_d);
    return recombination.divide_by_delta(engine_.gt().negate(product.evaluate(valid)));
  }

  Elements recover(Material& master, Material& capsule, Choice& valid) override {
    PairingProduct product(engine_);
    product.add(master[0], capsule[C_prime].all(valid));
    return product.evaluate(valid);
  }

 private:
  // (start + [t]A, [t]Q, [t]H(x)) for a fresh t.
  Material blinding(const Elements& start, Labels labels, const Coins& coins) {
    const Scalars t = coins.draw("t");
    return {{engine_, p_, p_group_.add(start, a_.multiply(t))},
            {engine_, q_, q_group_.multiply_generator(t)},
            {engine_, p_, h_.multiply(labels, Scalars(labels.size(), t[0]))}};
  }

  const Engine& engine_;
  GroupName p_, q_;
  const SourceGroup &p_group_, &q_group_;
  Base a_, y_;
  HashedBases h_;
};

AuthorityMaterial Waters::setup(const Engine& engine, const Coins& coins) const {
  const SourceGroup& group = source_group_of(engine, p_);
  const Elements master = group.multiply_generator(coins.draw("alpha"));
  PairingProduct y(engine);
  y.add(p_, master, source_group_of(engine, q_).generator());
  Choice valid = Choice::yes();  // both are generators by construction
  return {{{engine, p_, group.multiply_generator(coins.draw("a"))},
           {engine, GroupName::gt, y.evaluate(valid)}},
          {{engine, p_, master}}};
}

std::unique_ptr<Kem> Waters::bind(const CurveInfo& curve, Material parameters) const {
  Choice checked = Choice::yes();
  return std::make_unique<Instance>(*this, curve, parameters[A].all(checked),
                                    parameters[Y].all(checked));
}

}  // namespace cpabe::abe
