#include "abe/waters.hpp"

#include <numeric>

#include "abe/bases.hpp"
#include "abe/pairing_product.hpp"
#include "base/threads.hpp"

namespace cpabe::abe {
namespace {

std::size_t count_of(const std::vector<std::size_t>& indices) {
  return *std::max_element(indices.begin(), indices.end()) + 1;
}

}  // namespace

class Waters::Instance final : public Kem {
 public:
  Instance(const Waters& scheme, const CurveInfo& curve, Material& parameters, std::string domain)
      : scheme_(scheme),
        engine_(curve.engine()),
        p_(scheme.p_),
        q_(scheme.q_),
        p_group_(source_group_of(engine_, p_)),
        q_group_(source_group_of(engine_, q_)),
        a_(parameters[A]),
        y_(parameters[Y]),
        h_(p_group_, std::move(domain)) {}

  void prepare(Labels labels, std::size_t operations) override {
    a_.expect(static_cast<double>(operations * labels.size()));
    y_.expect(static_cast<double>(operations));
    h_.expect(labels, operations);
  }

  Material issue(Material& master, Labels labels, const Coins& coins, Choice& valid) override {
    return blinding(master[0].all(valid), labels, coins);
  }

  // Adding a fresh t' to t in every part makes the result distributed like a newly issued key.
  Material delegate(Material& parent, std::span<const std::size_t> parts, Labels labels,
                    const Coins& coins, Choice& valid) override {
    Material key = blinding(parent[K].all(valid), labels, coins);
    key[L].add(parent[L].all(valid), valid);
    key[K_x].add(parent[K_x].pick(parts, valid), valid);
    return key;
  }

  Encapsulation encapsulate(const policy::Lsss& lsss, const Coins& coins) override {
    return encapsulate_each(std::array{CapsuleOrder{lsss, coins}});
  }

  Encapsulation encapsulate_each(std::span<const CapsuleOrder> orders) override {
    Scalars s, lambda, r, r_of_row;
    std::vector<std::string> labels;
    std::vector<std::size_t> share_of_row;  // equal rows have one share, and so one product
    const auto extend = [](auto& list, const auto& more) {
      list.insert(list.end(), more.begin(), more.end());
    };
    for (const auto& [lsss, coins] : orders) {
      const std::vector<std::size_t> which = scheme_.randomness_of(lsss);
      const Scalars column = coins.draw("column", lsss.columns());
      const Scalars own_r = coins.draw("row", count_of(which));
      const Scalars own_lambda = lsss.shares(engine_.scalars(), column);
      const std::size_t start = share_of_row.size();
      for (std::size_t row = 0; const std::size_t first : lsss.first_equals()) {
        share_of_row.push_back(first == row ? lambda.size() : share_of_row[start + first]);
        if (first == row++) lambda.push_back(own_lambda[first]);
      }
      s.push_back(column[0]);
      extend(r, own_r);
      extend(labels, lsss.labels());
      for (const std::size_t j : which) r_of_row.push_back(own_r[j]);
    }
    // [r]Q and [s]Q go in one batch, so that a short policy needs only one SIMD pass for both.
    extend(r, s);
    Elements masks, d, shares, z;
    // One pass of fast lanes is over too soon to repay a thread.
    const bool is_quick = p_group_.effort(labels.size()) < 3;
    side_by_side(
        is_quick ? 1 : labels.size(),
        {[&] { masks = h_.multiply(labels, r_of_row); },
         [&] { d = q_group_.multiply_generator(r); },
         [&] { shares = a_.multiply(lambda).pick(share_of_row); }, [&] { z = y_.multiply(s); }});
    Elements c_prime = d.split_off(s.size());
    return {{{engine_, q_, std::move(c_prime)},
             {engine_, p_, p_group_.add(shares, p_group_.negate(masks))},
             {engine_, q_, std::move(d)}},
            std::move(z)};
  }

  Encapsulation encapsulate_without_rows(std::span<const Coins> all) override {
    Scalars s;
    for (const Coins& coins : all) s.push_back(secret_of(coins)[0]);
    return {{{engine_, q_, q_group_.multiply_generator(s)}}, y_.multiply(s)};
  }

  Elements decapsulate(Material& key, Material& capsule, const Recombination& recombination,
                       Choice& valid) override {
    Wanted wanted;
    add_wanted(wanted, key, capsule, recombination);
    decode(wanted);
    return z_from(pairings_of(key, capsule, recombination, valid).evaluate(valid), recombination);
  }

  Elements decapsulate_each(Material& key, std::span<CapsuleToOpen> capsules,
                            std::span<Choice> valid) override {
    Wanted wanted;
    for (auto& [capsule, recombination] : capsules) add_wanted(wanted, key, capsule, recombination);
    decode(wanted);

    std::vector<PairingProduct> products;
    products.reserve(capsules.size());
    for (auto& [capsule, recombination] : capsules) {
      products.push_back(pairings_of(key, capsule, recombination, valid[products.size()]));
    }
    const Elements values = PairingProduct::evaluate_each(products, valid);
    Elements z;
    for (std::size_t i = 0; i < capsules.size(); ++i) {
      z.append(z_from(values.at(i), capsules[i].recombination));
    }
    return z;
  }

  Elements recover(Material& master, Material& capsule, Choice& valid) override {
    PairingProduct product(engine_);
    product.add(master[0], capsule[C_prime].all(valid));
    return product.evaluate(valid);
  }

  Elements recover_each(Material& master, std::span<Material> capsules,
                        std::span<Choice> valid) override {
    static constexpr std::array<std::size_t, 1> only = {0};
    std::vector<Strip::Wanted> wanted;
    for (Material& capsule : capsules) wanted.push_back({capsule[C_prime], only});
    Strip::decode_together(wanted);
    std::vector<PairingProduct> products;
    products.reserve(capsules.size());
    for (std::size_t i = 0; i < capsules.size(); ++i)
      products.emplace_back(engine_).add(master[0], capsules[i][C_prime].all(valid[i]));
    return PairingProduct::evaluate_each(products, valid);
  }

 private:
  // The elements of both groups that the pairings need. Their square roots can share passes of
  // SIMD.
  struct Wanted {
    std::vector<Strip::Wanted> in_p, in_q;
  };

  void add_wanted(Wanted& wanted, Material& key, Material& capsule,
                  const Recombination& recombination) const {
    static constexpr std::array<std::size_t, 1> only = {0};
    wanted.in_p.push_back({key[K], only});
    wanted.in_p.push_back({key[K_x], recombination.parts()});
    wanted.in_p.push_back({capsule[C_i], recombination.rows()});
    wanted.in_q.push_back({key[L], only});
    wanted.in_q.push_back({capsule[C_prime], only});
    wanted.in_q.push_back({capsule[D_i], scheme_.shares_randomness()
                                             ? recombination.by_repeat().names
                                             : recombination.rows()});
  }

  static void decode(const Wanted& wanted) {
    Strip::decode_together(wanted.in_p);
    Strip::decode_together(wanted.in_q);
  }

  // Z^-Delta = e(K, -[Delta]C') e(sum of [n_i]C_i, L) prod e(K_rho(i), D_i)^n_i, with n = Delta w.
  PairingProduct pairings_of(Material& key, Material& capsule, const Recombination& recombination,
                             Choice& valid) const {
    const Elements c = capsule[C_i].pick(recombination.rows(), valid);
    PairingProduct product(engine_);
    product.add(key[K], q_group_.multiply_short_vartime(capsule[C_prime].all(valid),
                                                        std::array{-recombination.delta()}));
    product.add(key[L], p_group_.sum(recombination.weigh(p_group_, c)));
    if (!scheme_.shares_randomness()) {
      product.add_rows(recombination, key[K_x], capsule[D_i].pick(recombination.rows(), valid));
    } else {
      // The rows that share an r share a pairing.
      const Elements weighed =
          recombination.weigh(p_group_, key[K_x].pick(recombination.parts(), valid));
      const Recombination::Classes& classes = recombination.by_repeat();
      product.add(p_, classes.sums(p_group_, weighed), capsule[D_i].pick(classes.names, valid));
    }
    return product;
  }

  Elements z_from(const Elements& product, const Recombination& recombination) const {
    return recombination.divide_by_delta(engine_.gt().negate(product));
  }

  // (start + [t]A, [t]Q, [t]H(x)) for a fresh t.
  Material blinding(const Elements& start, Labels labels, const Coins& coins) {
    const Scalars t = coins.draw("t");
    return {{engine_, p_, p_group_.add(start, a_.multiply(t))},
            {engine_, q_, q_group_.multiply_generator(t)},
            {engine_, p_, h_.multiply(labels, Scalars(labels.size(), t[0]))}};
  }

  const Waters& scheme_;
  const Engine& engine_;
  GroupName p_, q_;
  const SourceGroup &p_group_, &q_group_;
  Base a_, y_;
  HashedBases h_;
};

std::vector<std::size_t> Waters::randomness_of(const policy::Lsss& lsss) const {
  if (shares_randomness()) return lsss.repeats();
  std::vector<std::size_t> own(lsss.rows());
  std::iota(own.begin(), own.end(), 0);
  return own;
}

Shape Waters::capsule_shape(const policy::Lsss& lsss) const {
  return {{q_, 1}, {p_, lsss.rows()}, {q_, count_of(randomness_of(lsss))}};
}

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
  return bind_in(curve, parameters, hash_domain(curve, p_));
}

std::unique_ptr<Kem> Waters::bind_in(const CurveInfo& curve, Material& parameters,
                                     std::string domain) const {
  return std::make_unique<Instance>(*this, curve, parameters, std::move(domain));
}

}  // namespace cpabe::abe
