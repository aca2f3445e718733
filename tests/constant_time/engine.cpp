#include "constant_time/engine.hpp"

#include <stdexcept>

#include "abe/coins.hpp"

namespace cpabe::testing {
namespace {

Elements use_group(const Group& group, const Elements& bases, const Scalars& ks, Choice& valid) {
  const Elements decoded = group.decode(group.encode(group.multiply(bases, ks)), valid);
  valid &= group.are_generators(decoded);
  const Elements by_table = group.multiply(group.tabulate(bases.at(0), 5), ks);
  const Elements sum = group.sum(group.add(decoded, group.negate(group.add(by_table, by_table))));
  return group.multiply_short_vartime(sum, std::array<std::int64_t, 1>{-1'234'567});
}

}  // namespace

void exercise_engine(const Engine& engine, void (*require_tainted)(ByteView)) {
  const abe::Coins coins = abe::Coins::fresh(engine);
  const bool has_lanes = engine.g1().effort(8) < 8;
  const Scalars ks = coins.draw("k", has_lanes ? 9 : 2);  // a pass of lanes, and one alone
  Choice valid = Choice::yes();
  std::vector<Choice> each(ks.size(), Choice::yes());

  for (const SourceGroup* const group : {&engine.g1(), &engine.g2()}) {
    const Elements points = group->multiply_generator(ks);
    require_tainted(
        group->encode(use_group(*group, points, coins.draw("other", ks.size()), valid)));
    group->check_each(group->decode_each(group->encode(points), each), each);
  }

  // Enough for shared inversions, in sums and in the Miller loop. Larger fields need fewer.
  const std::size_t passes = engine.g2().encoded_size() > 130 ? 5 : 16;
  const std::size_t count = has_lanes ? 8 * passes : passes;
  const Elements ps = engine.g1().multiply_generator(coins.draw("p", has_lanes ? 200 : 16));
  const Elements qs = engine.g2().multiply_generator(coins.draw("q", count));
  const Elements lines = engine.precompute_lines(qs.at(0), valid);
  const Elements value = engine.pair(
      {ps.at(0).repeated(count), qs, ps.at(1).repeated(8), std::vector(8, &lines)}, valid);
  // So few that they share one Miller value, where that is spread over the lanes.
  const Pairs few{ps.at(0).repeated(3), qs.at(0).repeated(3), {}, {}};
  require_tainted(engine.gt().encode(engine.pair(few, valid)));
  const std::vector<Pairs> products(ks.size(), {ps.at(0), qs.at(1), ps.at(1), {&lines}});
  const Elements values = engine.pair_each(products, each);
  require_tainted(engine.gt().encode(engine.gt().multiply(engine.gt().tabulate(value, 5), ks)));
  const Scalars inverse{engine.scalars().invert(ks[0])};
  require_tainted(engine.gt().encode(use_group(engine.gt(), values.at(0), inverse, valid)));

  // Enough coefficients for the number-theoretic transform.
  const Scalars shares = engine.scalars().evaluate(coins.draw("threshold", 2100), 2200);
  require_tainted(engine.g1().encode(engine.g1().multiply_generator({&shares.back(), 1})));

  for (const Choice verdict : each) valid &= verdict;
  if (!valid.reveal()) throw std::runtime_error("an element is refused");
}

}  // namespace cpabe::testing
