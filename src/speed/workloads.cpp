#include "speed/workloads.hpp"

#include <set>
#include <stdexcept>

#include "base/text.hpp"
#include "policy/parser.hpp"
#include "speed/protocol.hpp"

namespace cpabe::speed {
namespace {

constexpr std::size_t many_pairs = 20;
constexpr std::size_t endless = 1'000'000;  // uses, which repay any table

Pairs variable_pairs(const Engine& engine, std::size_t count) {
  const abe::Coins coins = abe::Coins::fresh(engine);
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
  constexpr std::array<std::int64_t, 1> one_word = {0x5a82'7999'fcef'3242};  // 2^62.5
  const std::string times = name + (name == "gt" ? "-power" : "-multiply");
  const Table table = group.tabulate(base, endless);
  const SecretBytes encoded = group.encode(base);
  all.push_back({times, [=, &group] { group.multiply(base, scalar); }});
  all.push_back({times + "-fixed", [=, &group] { group.multiply(table, scalar); }});
  all.push_back(
      {times + "-short", [=, &group] { group.multiply_short_vartime(base, twenty_bits); }});
  all.push_back({times + "-wnaf", [=, &group] { group.multiply_short_vartime(base, one_word); }});
  all.push_back({name + "-decode",
                 [=, &group, valid = Choice::yes()]() mutable { group.decode(encoded, valid); }});
  all.push_back({name + "-check", [=, &group] { group.are_generators(base); }});
}

// The steps of one Protocol, which the first of them to run makes.
class Steps {
 public:
  Steps(std::string policy, std::function<std::unique_ptr<Protocol>()> make)
      : policy_(std::move(policy)), make_(std::move(make)) {}

  Steps(const CurveInfo& curve, const abe::Scheme& scheme, const std::string& policy,
        const std::string& held, bool prepared)
      : Steps(policy, [=, &curve, &scheme] {
          return protocol_of(curve, scheme, policy::parse(policy).tree, labels_in(held), prepared);
        }) {}

  static std::vector<std::string> labels_in(const std::string& policy) {
    return policy::Lsss(policy::parse(policy).tree).labels();
  }

  // Runs these steps in turn.
  template <class... Step>
  Technique operator()(const std::string& name, Step... steps) const {
    const auto run = [make = make_, made = made_, steps...] {
      if (!*made) *made = make();
      ((**made.*steps)(), ...);
    };
    return {.name = name, .run = run, .policy = policy_};
  }

 private:
  std::string policy_;
  std::function<std::unique_ptr<Protocol>()> make_;
  std::shared_ptr<std::unique_ptr<Protocol>> made_ = std::make_shared<std::unique_ptr<Protocol>>();
};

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
  const Scalars scalar = abe::Coins::fresh(engine).draw("k");
  add_group(all, "g1", engine.g1(), pair.p, scalar);
  add_group(all, "g2", engine.g2(), pair.q, scalar);
  add_group(all, "gt", engine.gt(), engine.pair(pair, valid), scalar);
  const std::vector<std::string> message = {"attribute"};
  all.push_back({"g1-hash", [=, &engine] { engine.g1().hash(message, "cpabe/speed"); }});
  all.push_back({"g2-hash", [=, &engine] { engine.g2().hash(message, "cpabe/speed"); }});
  if (const SymmetricPairing* const symmetric = engine.symmetric()) {
    all.push_back({"symmetric-pairing", [valid, symmetric, g = symmetric->generator()]() mutable {
                     symmetric->pair(g, g, valid);
                   }});
  }
  return all;
}

// The cost of each row in a batch, where lanes and shared inversions count.
std::vector<Technique> batched_blocks(const Engine& engine) {
  constexpr std::size_t rows = 256;
  const auto steps = [&](const std::string& name, const SourceGroup& group) {
    const Scalars ks = abe::Coins::fresh(engine).draw("k", rows);
    const Elements bases = group.generator().repeated(rows);
    const SecretBytes encoded = group.encode(bases);
    const std::vector<std::string> messages(rows, "attribute");
    Choice valid = Choice::yes();
    return std::vector<Technique>{
        {name + "-multiply", [=, &group] { group.multiply(bases, ks); }},
        {name + "-generator", [=, &group] { group.multiply_generator(ks); }},
        {name + "-hash", [=, &group] { group.hash(messages, "cpabe/speed"); }},
        {name + "-decode", [=, &group]() mutable { group.decode(encoded, valid); }},
        {name + "-check", [=, &group] { group.are_generators(bases); }}};
  };
  std::vector<Technique> all = steps("g1", engine.g1());
  for (const Technique& step : steps("g2", engine.g2())) all.push_back(step);
  const Pairs pairs{
      engine.g1().generator().repeated(rows), engine.g2().generator().repeated(rows), {}, {}};
  all.push_back(
      {"pair", [&engine, pairs, valid = Choice::yes()]() mutable { engine.pair(pairs, valid); }});
  for (Technique& step : all) {
    step.name += "-batched";
    step.times = rows;
  }
  return all;
}

std::vector<Technique> zavattoni_steps(const CurveInfo& curve, const abe::Scheme& scheme) {
  std::vector<Technique> all;
  for (const std::size_t count : {6, 20}) {
    const Steps step(curve, scheme, attributes(count), attributes(count), true);
    const std::string suffix = "-" + std::to_string(count);
    all.push_back(step("encrypt" + suffix, &Protocol::encrypt));
    all.push_back(step("keygen" + suffix, &Protocol::keygen));
    all.push_back(step("decrypt" + suffix, &Protocol::decrypt));
    all.push_back(
        step("overall" + suffix, &Protocol::encrypt, &Protocol::keygen, &Protocol::decrypt));
    const auto [pairs, fixed] = scheme.pairings_for(count);
    all.push_back({"pairings" + suffix, pairing_of(curve.engine(), pairs, fixed)});
  }
  // The points 1 to 5 and 7 give weights with a denominator, the papers' Delta > 1.
  const std::string threshold = "6 of (" + attributes(5, ", ") + ", other, a6)";
  const Steps step(curve, scheme, threshold, attributes(6), true);
  all.push_back(step("decrypt-threshold-6", &Protocol::decrypt));
  return all;
}

// The policy and the first key are those of MIRACL's example, which the paper timed: 14 rows over
// 12 attributes. The second key needs seven attributes.
std::vector<Technique> scott_steps(const CurveInfo& curve, const abe::Scheme& scheme) {
  const std::string policy =
      "3 of (1 of (2 of (b, 1 of (a, c)), 2 of (c, d, e)), 3 of (e, f, g, h), "
      "1 of (i, 2 of (j, 1 of (k, l))))";
  const Steps six(curve, scheme, policy, "d and e and f and g and j and k", true);
  const Steps seven(curve, scheme, policy, "a and b and f and g and h and j and k", true);
  return {six("scott-encrypt", &Protocol::encrypt), six("scott-keygen", &Protocol::keygen),
          six("scott-decrypt-6", &Protocol::decrypt), seven("scott-decrypt-7", &Protocol::decrypt)};
}

std::vector<Technique> anh_steps(const std::string& prefix,
                                 const std::function<Steps(const std::string&)>& steps_for) {
  std::vector<Technique> all;
  for (const std::size_t count : {2, 5, 10, 15, 20}) {
    const Steps step = steps_for(attributes(count));
    const auto name = [&](const char* of) { return prefix + of + std::to_string(count); };
    if (all.empty()) all.push_back(step(prefix + "-setup", &Protocol::setup));
    all.push_back(step(name("-keygen-"), &Protocol::keygen));
    all.push_back(step(name("-encrypt-"), &Protocol::encrypt));
    all.push_back(step(name("-decrypt-"), &Protocol::decrypt));
    all.push_back(step(name("-total-"), &Protocol::setup, &Protocol::keygen, &Protocol::encrypt,
                       &Protocol::decrypt));
  }
  return all;
}

std::vector<Technique> identity_steps(const CurveInfo& curve, const abe::Scheme& scheme) {
  std::vector<Technique> all;
  for (const bool prepared : {true, false}) {
    const Steps step(curve, scheme, "alice", "alice", prepared);
    const auto pairing = pairing_of(curve.engine(), 1, prepared ? 1 : 0);
    const std::string suffix = prepared ? "-fixed" : "";
    all.push_back(step("extract" + suffix, &Protocol::keygen));
    all.push_back(step("encrypt" + suffix, &Protocol::encrypt));
    all.push_back({"two-pairings" + suffix, [pairing] { pairing(), pairing(); }});
    all.push_back({"multi-pairing" + suffix, pairing_of(curve.engine(), 2, prepared ? 2 : 0)});
    all.push_back(step("decrypt" + suffix, &Protocol::decrypt));
  }
  return all;
}

}  // namespace

std::string attributes(std::size_t count, const std::string& joint) {
  std::string text = "a1";
  for (std::size_t i = 2; i <= count; ++i) text += joint + "a" + std::to_string(i);
  return text;
}

std::vector<Workloads> curve_workloads(const CurveInfo& curve) {
  std::vector<Workloads> all = {
      {"Building blocks (Zavattoni et al., Table II)", building_blocks(curve.engine())},
      {"The same for each of 256 rows", batched_blocks(curve.engine())}};
  if (auto inner = inner_techniques(curve); !inner.empty()) {
    all.push_back({"Inside the pairing (Aranha et al., Table 2)", std::move(inner)});
  }
  return all;
}

std::vector<Workloads> scheme_workloads(const CurveInfo& curve, const abe::Scheme& scheme) {
  std::vector<Workloads> all;
  if (scheme.is_identity_based()) {
    all.push_back({"One identity (Scott, Table 2)", identity_steps(curve, scheme)});
    return all;
  }
  all.push_back({"The scheme, with tables built and points decoded (Zavattoni et al., Table IV)",
                 zavattoni_steps(curve, scheme)});
  all.push_back({"The same, for a policy of 14 rows (Scott, Table 3)", scott_steps(curve, scheme)});
  all.push_back({"The scheme, with nothing kept (Anh et al., Table 3 and Figures 5 to 8)",
                 anh_steps("anh", [&](const std::string& policy) {
                   return Steps(curve, scheme, policy, policy, false);
                 })});
  if (scheme.name() != "bsw" || curve.engine().symmetric() == nullptr) return all;
  all.push_back({"The same over Shirase's symmetric pairing",
                 anh_steps("symmetric", [&](const std::string& policy) {
                   return Steps(policy, [=, &curve] {
                     return symmetric_bsw(curve, policy::parse(policy).tree,
                                          Steps::labels_in(policy));
                   });
                 })});
  return all;
}

std::vector<Workloads> all_workloads(const CurveInfo& curve, const abe::Scheme& scheme) {
  std::vector<Workloads> all = curve_workloads(curve);
  std::ranges::move(scheme_workloads(curve, scheme), std::back_inserter(all));
  return all;
}

Workloads policy_workloads(const CurveInfo& curve, const abe::Scheme& scheme,
                           const policy::Node& policy) {
  const policy::Lsss lsss(policy);
  const auto selection = lsss.select([](std::size_t /*row*/) { return true; }).value();
  std::set<std::string> held;
  for (const std::size_t row : selection.rows()) held.insert(lsss.labels()[row]);
  Workloads table{"The policy, of " + counted(lsss.rows(), "row") + ", with a key of " +
                      counted(held.size(), "part"),
                  {}};
  abe::Shape capsule = scheme.capsule_shape(lsss);
  if (scheme.is_joint()) capsule.push_back({abe::GroupName::g2, 1});  // E
  const auto size = [&](const abe::Shape& shape) {
    return abe::encoded_size(curve.engine(), shape);
  };
  table.sizes = [sizes = Sizes{{"parameters", size(scheme.parameters_shape())},
                               {"master_key", size(scheme.master_shape())},
                               {"key", size(scheme.key_shape(held.size()))},
                               {"capsule", size(capsule)}}] { return sizes; };
  for (const bool prepared : {false, true}) {
    const Steps step(to_string(policy), [=, &curve, &scheme] {
      return protocol_of(curve, scheme, policy, {held.begin(), held.end()}, prepared);
    });
    const std::string suffix = prepared ? "-fixed" : "";
    table.techniques.push_back(step("policy-keygen" + suffix, &Protocol::keygen));
    table.techniques.push_back(step("policy-encrypt" + suffix, &Protocol::encrypt));
    table.techniques.push_back(step("policy-decrypt" + suffix, &Protocol::decrypt));
  }
  return table;
}

Technique find_workload(std::span<const Workloads> all, std::string_view name) {
  for (const Workloads& table : all) {
    for (const Technique& technique : table.techniques) {
      if (technique.name == name) return technique;
    }
  }
  throw std::invalid_argument(std::string(name));
}

}  // namespace cpabe::speed
