// The formulas are those of abe/bsw.hpp, with g = P + Q in the place of both P and Q. The
// attributes stay in G1, because no way is known to hash to a multiple of g without learning which.
#include "speed/protocol.hpp"

namespace cpabe::speed {
namespace {

class SymmetricBsw final : public Protocol {
 public:
  SymmetricBsw(const CurveInfo& curve, const policy::Node& policy, std::vector<std::string> labels)
      : engine_(curve.engine()),
        field_(engine_.scalars()),
        group_(*engine_.symmetric()),
        coins_(abe::Coins::fresh(engine_)),
        lsss_(policy),
        labels_(std::move(labels)) {
    setup();
    keygen();
    encrypt();
  }

  void setup() override {
    const Scalar beta = coins_.draw("beta")[0];
    g_ = group_.generator();
    over_beta_ = field_.invert(beta);
    g_alpha_ = group_.multiply(g_, coins_.draw("alpha")[0]);
    h_ = group_.multiply(g_, beta);
    y_ = group_.pair(g_, g_alpha_, valid_);
  }

  void keygen() override {
    const Elements g_t = group_.multiply(g_, coins_.draw("t")[0]);
    d_ = group_.multiply(group_.add(g_alpha_, g_t), over_beta_);
    parts_ = pairs_for(labels_, coins_.draw("part", labels_.size()));
    for (Pair& part : parts_) part.hashed = group_.add(g_t, part.hashed);
  }

  void encrypt() override {
    const Scalars column = coins_.draw("column", lsss_.columns());
    c_ = group_.multiply(h_, column[0]);
    rows_ = pairs_for(lsss_.labels(), lsss_.shares(field_, column));
    z_ = engine_.gt().multiply(y_, std::span(column).first(1));
  }

  // Each argument is projected to G1 or G2, and then all share one product of pairings.
  Elements decrypt() override {
    const auto recombination = abe::Recombination::find(engine_, lsss_, labels_).value();
    const SourceGroup& g1 = engine_.g1();
    Elements of_rows, of_parts, d_prime, c_rows;
    for (std::size_t i = 0; i < recombination.rows().size(); ++i) {
      const Pair &row = rows_[recombination.rows()[i]], &part = parts_[recombination.parts()[i]];
      of_rows.append(group_.ext1(row.hashed));
      d_prime.append(group_.ext2(part.plain));
      of_parts.append(group_.ext1(part.hashed));
      c_rows.append(group_.ext2(row.plain));
    }
    Pairs pairs{g1.multiply_short_vartime(group_.ext1(c_), std::array{recombination.delta()}),
                group_.ext2(d_),
                {},
                {}};
    pairs.p.append(recombination.weigh(g1, of_rows));
    pairs.q.append(d_prime);
    pairs.p.append(g1.negate(recombination.weigh(g1, of_parts)));
    pairs.q.append(c_rows);
    return recombination.divide_by_delta(engine_.pair(pairs, valid_));
  }

  const Elements& encapsulated() const override { return z_; }

 private:
  // [k]g and [k]H(label).
  struct Pair {
    Elements plain, hashed;
  };

  std::vector<Pair> pairs_for(std::span<const std::string> labels, const Scalars& ks) const {
    const SourceGroup& g1 = engine_.g1();
    const Elements hashed = g1.multiply(g1.hash(labels, "cpabe/speed"), ks);
    std::vector<Pair> pairs;
    for (std::size_t i = 0; i < ks.size(); ++i) {
      pairs.push_back({group_.multiply(g_, ks[i]), group_.from_g1(hashed.at(i))});
    }
    return pairs;
  }

  const Engine& engine_;
  const ScalarField& field_;
  const SymmetricPairing& group_;
  abe::Coins coins_;
  policy::Lsss lsss_;
  std::vector<std::string> labels_;
  Scalar over_beta_;
  Elements g_, g_alpha_, h_, y_, d_, c_, z_;
  std::vector<Pair> parts_, rows_;
  Choice valid_ = Choice::yes();
};

}  // namespace

std::unique_ptr<Protocol> symmetric_bsw(const CurveInfo& curve, const policy::Node& policy,
                                        std::vector<std::string> labels) {
  return std::make_unique<SymmetricBsw>(curve, policy, std::move(labels));
}

}  // namespace cpabe::speed
