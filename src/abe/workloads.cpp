#include "abe/workloads.hpp"

#include <chrono>
#include <limits>

namespace cpabe::abe {
namespace {

constexpr std::size_t many_pairs = 20;
constexpr std::size_t endless = 1'000'000;  // uses, which repay any table

Pairs variable_pairs(const Engine& engine, std::size_t count) {
  const Coins coins = Coins::fresh(engine);
  return {engine.g1().multiply_generator(coins.draw("p", count)),
          engine.g2().multiply_generator(coins.draw("q", count)),
          {},
          {}};
}

// The first `fixed` of the pairs have their lines computed beforehand.
std::function<void()> pairing_of(const Engine& engine, std::size_t count, std::size_t fixed) {
  Pairs pairs = variable_pairs(engine, count - fixed);
  const Pairs known = variable_pairs(engine, fixed);
  const auto lines = std::make_shared<std::vector<Elements>>(fixed);
  Choice valid = Choice::yes();
  pairs.fixed_p = known.p;
  for (std::size_t i = 0; i < fixed; ++i) {
    (*lines)[i] = engine.precompute_lines(known.q.at(i), valid);
    pairs.lines.push_back(&(*lines)[i]);
  }
  return [&engine, pairs, lines, valid]() mutable { engine.pair(pairs, valid); };
}

void add_group(std::vector<Technique>& all, const std::string& name, const Group& group,
               const Elements& base, const Scalars& scalar) {
  constexpr std::array<std::int64_t, 1> twenty_bits = {0xb6db5};
  const std::string times = name + (name == "gt" ? "-power" : "-multiply");
  const Table table = group.tabulate(base, endless);
  const SecretBytes encoded = group.encode(base);
  all.push_back({times, [=, &group] { group.multiply(base, scalar); }});
  all.push_back({times + "-fixed", [=, &group] { group.multiply(table, scalar); }});
  all.push_back(
      {times + "-short", [=, &group] { group.multiply_short_vartime(base, twenty_bits); }});
  all.push_back({name + "-decode",
                 [=, &group, valid = Choice::yes()]() mutable { group.decode(encoded, valid); }});
  all.push_back({name + "-check", [=, &group] { group.are_generators(base); }});
}

struct Protocol {
  Protocol(const CurveInfo& curve, const Scheme& scheme, std::size_t attributes)
      : coins(Coins::fresh(curve.engine())),
        authority(scheme.setup(curve.engine(), coins)),
        kem(scheme.bind(curve, authority.parameters)),
        labels(labels_for(attributes)),
        lsss(policy::Lsss::all_of(labels)) {
    kem->prepare(labels, endless);
    key = kem->issue(authority.master, labels, coins, valid);
    capsule = kem->encapsulate(lsss, coins).capsule;
  }

  static std::vector<std::string> labels_for(std::size_t count) {
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < count; ++i) {
      labels.push_back(policy::label_of(policy::Kind::flag, "attribute " + std::to_string(i), ""));
    }
    return labels;
  }

  Coins coins;
  AuthorityMaterial authority;
  std::unique_ptr<Kem> kem;
  std::vector<std::string> labels;
  policy::Lsss lsss;
  Material key, capsule;
  Choice valid = Choice::yes();
};

// Repeats a short operation until the clock's own cost is negligible.
class Stopwatch {
 public:
  void time(const std::function<void()>& operation) {
    constexpr double shortest_round = 100;  // microseconds
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < repeats_; ++i) operation();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    least_ = std::min(least_, taken.count() / static_cast<double>(repeats_));
    if (taken.count() < shortest_round) repeats_ *= 2;
  }

  double least() const { return least_; }

 private:
  std::size_t repeats_ = 1;
  double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::vector<Technique> building_blocks(const Engine& engine) {
  const auto one = pairing_of(engine, 1, 0), one_fixed = pairing_of(engine, 1, 1);
  const Pairs pair = variable_pairs(engine, 1);
  Choice valid = Choice::yes();
  std::vector<Technique> all = {
      {"pairing", one},
      {"pairing-fixed", one_fixed},
      {"one-more-pair", pairing_of(engine, many_pairs, 0), one, many_pairs - 1},
      {"one-more-pair-fixed", pairing_of(engine, many_pairs, many_pairs), one_fixed,
       many_pairs - 1},
      {"precompute-lines", [=, &engine]() mutable { engine.precompute_lines(pair.q, valid); }},
  };
  const Scalars scalar = Coins::fresh(engine).draw("k");
  add_group(all, "g1", engine.g1(), pair.p, scalar);
  add_group(all, "g2", engine.g2(), pair.q, scalar);
  add_group(all, "gt", engine.gt(), engine.pair(pair, valid), scalar);
  const std::vector<std::string> message = Protocol::labels_for(1);
  all.push_back({"g1-hash", [=, &engine] { engine.g1().hash(message, "cpabe/speed"); }});
  all.push_back({"g2-hash", [=, &engine] { engine.g2().hash(message, "cpabe/speed"); }});
  return all;
}

std::vector<Technique> protocol_steps(const CurveInfo& curve, const Scheme& scheme) {
  const Engine& engine = curve.engine();
  std::vector<Technique> all;
  for (const std::size_t count : {6, 20}) {
    const auto p = std::make_shared<Protocol>(curve, scheme, count);
    const auto encrypt = [p] { p->kem->encapsulate(p->lsss, p->coins); };
    const auto keygen = [p] { p->kem->issue(p->authority.master, p->labels, p->coins, p->valid); };
    const auto decrypt = [p, &engine] {
      p->kem->decapsulate(p->key, p->capsule,
                          Recombination::find(engine, p->lsss, p->labels).value(), p->valid);
    };
    // Each element of the key is in one pairing, which is a fixed one if it lies in G2.
    std::size_t pairs = 0, fixed = 0;
    for (const Strip& strip : p->key) {
      pairs += strip.size();
      fixed += strip.group_name() == GroupName::g2 ? strip.size() : 0;
    }
    const std::string suffix = "-" + std::to_string(count);
    all.push_back({"encrypt" + suffix, encrypt});
    all.push_back({"keygen" + suffix, keygen});
    all.push_back({"decrypt" + suffix, decrypt});
    all.push_back({"overall" + suffix, [=] { encrypt(), keygen(), decrypt(); }});
    all.push_back({"pairings" + suffix, pairing_of(engine, pairs, fixed)});
  }
  return all;
}

std::vector<double> measure(std::span<const Technique> techniques, double seconds) {
  constexpr std::size_t fewest_rounds = 3;
  std::vector<Stopwatch> runs(techniques.size()), baselines(techniques.size());
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (std::size_t round = 0; round < fewest_rounds || std::chrono::steady_clock::now() < end;
       ++round) {
    for (std::size_t i = 0; i < techniques.size(); ++i) {
      // Twice, because the others have pushed its tables out of the cache.
      for (int pass = 0; pass < 2; ++pass) runs[i].time(techniques[i].run);
      for (int pass = 0; pass < 2 && techniques[i].baseline; ++pass) {
        baselines[i].time(techniques[i].baseline);
      }
    }
  }
  std::vector<double> microseconds;
  for (std::size_t i = 0; i < techniques.size(); ++i) {
    const double baseline = techniques[i].baseline ? baselines[i].least() : 0;
    microseconds.push_back((runs[i].least() - baseline) / static_cast<double>(techniques[i].times));
  }
  return microseconds;
}

}  // namespace cpabe::abe
