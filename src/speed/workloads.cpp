#include "speed/workloads.hpp"

#include <stdexcept>

#include "abe/joint.hpp"
#include "policy/parser.hpp"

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

// An authority, a key and a capsule, with each step ready to be repeated.
class Protocol {
 public:
  // `prepared` builds tables and keeps hashes and lines. Without it every step starts afresh, but
  // for the generators' tables.
  Protocol(const CurveInfo& curve, const abe::Scheme& scheme, const std::string& policy,
           const std::string& held, bool prepared)
      : curve_(curve),
        scheme_(scheme),
        coins_(abe::Coins::fresh(curve.engine())),
        authority_(scheme.setup(curve.engine(), coins_)),
        lsss_(policy::parse(policy).tree),
        labels_(policy::Lsss(policy::parse(held).tree).labels()) {
    if (prepared) {
      kept_ = kem();
      kept_->prepare(lsss_.labels(), endless);
    }
    key_ = keygen_result();
    capsule_ = encrypt_result();
  }

  void setup() { scheme_.setup(curve_.engine(), coins_); }
  void keygen() { keygen_result(); }
  void encrypt() { encrypt_result(); }

  void decrypt() {
    abe::Material fresh_key = kept_ ? abe::Material() : key_;
    const auto own = kem();
    const Elements z =
        own->decapsulate(kept_ ? key_ : fresh_key, capsule_,
                         abe::Recombination::find(curve_.engine(), lsss_, labels_).value(), valid_);
    if (own->binding() != nullptr) own->binding()->unbind(z, person_, e_, valid_);
  }

  void overall() {
    encrypt();
    keygen();
    decrypt();
  }

 private:
  abe::Material keygen_result() {
    return issue_to(person_, *kem(), authority_.master, labels_, coins_, valid_);
  }

  abe::Material encrypt_result() {
    const auto own = kem();
    if (own->binding() != nullptr) e_ = own->binding()->term_of_e(coins_);
    return own->encapsulate(lsss_, coins_).capsule;
  }

  std::shared_ptr<abe::Kem> kem() const {
    return kept_ ? kept_ : scheme_.bind(curve_, authority_.parameters);
  }

  const CurveInfo& curve_;
  const abe::Scheme& scheme_;
  abe::Coins coins_;
  abe::AuthorityMaterial authority_;
  policy::Lsss lsss_;
  std::vector<std::string> labels_;
  std::shared_ptr<abe::Kem> kept_;
  abe::Material key_, capsule_;
  std::string person_ = "person";  // these two are for a joint scheme
  Elements e_;
  Choice valid_ = Choice::yes();
};

// Gives the steps of one Protocol, which the first of them to run makes.
auto steps_of(const CurveInfo& curve, const abe::Scheme& scheme, const std::string& policy,
              const std::string& held, bool prepared) {
  const auto protocol = std::make_shared<std::optional<Protocol>>();
  return [=, &curve, &scheme](void (Protocol::*step)()) -> std::function<void()> {
    return [=, &curve, &scheme] {
      if (!*protocol) protocol->emplace(curve, scheme, policy, held, prepared);
      (**protocol.*step)();
    };
  };
}

// The attributes a1, a2, ... with this between them.
std::string attributes(std::size_t count, const std::string& joint = " and ") {
  std::string text = "a1";
  for (std::size_t i = 2; i <= count; ++i) text += joint + "a" + std::to_string(i);
  return text;
}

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
  const SymmetricPairing& symmetric = engine.symmetric();
  all.push_back({"symmetric-pairing", [valid, &symmetric, g = symmetric.generator()]() mutable {
                   symmetric.pair(g, g, valid);
                 }});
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
    const auto step = steps_of(curve, scheme, attributes(count), attributes(count), true);
    const std::string suffix = "-" + std::to_string(count);
    all.push_back({"encrypt" + suffix, step(&Protocol::encrypt)});
    all.push_back({"keygen" + suffix, step(&Protocol::keygen)});
    all.push_back({"decrypt" + suffix, step(&Protocol::decrypt)});
    all.push_back({"overall" + suffix, step(&Protocol::overall)});
    const auto [pairs, fixed] = scheme.pairings_for(count);
    all.push_back({"pairings" + suffix, pairing_of(curve.engine(), pairs, fixed)});
  }
  // The points 1 to 5 and 7 give weights with a denominator, the papers' Delta > 1.
  const std::string threshold = "6 of (" + attributes(5, ", ") + ", other, a6)";
  const auto step = steps_of(curve, scheme, threshold, attributes(6), true);
  all.push_back({"decrypt-threshold-6", step(&Protocol::decrypt)});
  return all;
}

// The paper gives its policy's size alone: 14 rows over 12 attributes, met by 6 or by 7.
std::vector<Technique> scott_steps(const CurveInfo& curve, const abe::Scheme& scheme) {
  const std::string six = "a and b and c and d and e and f";
  const std::string most = "a and g and h and i and j and k and ";
  const std::string policy = six + " or " + most + "(b or l)";
  const auto step = steps_of(curve, scheme, policy, six, true);
  return {
      {"scott-encrypt", step(&Protocol::encrypt)},
      {"scott-keygen", step(&Protocol::keygen)},
      {"scott-decrypt-6", step(&Protocol::decrypt)},
      {"scott-decrypt-7", steps_of(curve, scheme, policy, most + "l", true)(&Protocol::decrypt)}};
}

std::vector<Technique> anh_steps(const CurveInfo& curve, const abe::Scheme& scheme) {
  std::vector<Technique> all;
  for (const std::size_t count : {2, 5, 10, 15, 20}) {
    const auto step = steps_of(curve, scheme, attributes(count), attributes(count), false);
    const std::string suffix = "-" + std::to_string(count);
    if (all.empty()) all.push_back({"anh-setup", step(&Protocol::setup)});
    all.push_back({"anh-keygen" + suffix, step(&Protocol::keygen)});
    all.push_back({"anh-encrypt" + suffix, step(&Protocol::encrypt)});
    all.push_back({"anh-decrypt" + suffix, step(&Protocol::decrypt)});
  }
  return all;
}

std::vector<Technique> identity_steps(const CurveInfo& curve, const abe::Scheme& scheme) {
  std::vector<Technique> all;
  for (const bool prepared : {true, false}) {
    const auto step = steps_of(curve, scheme, "alice", "alice", prepared);
    const auto pairing = pairing_of(curve.engine(), 1, prepared ? 1 : 0);
    const std::string suffix = prepared ? "-fixed" : "";
    all.push_back({"extract" + suffix, step(&Protocol::keygen)});
    all.push_back({"encrypt" + suffix, step(&Protocol::encrypt)});
    all.push_back({"two-pairings" + suffix, [pairing] { pairing(), pairing(); }});
    all.push_back({"decrypt" + suffix, step(&Protocol::decrypt)});
  }
  return all;
}

}  // namespace

std::vector<Workloads> all_workloads(const CurveInfo& curve, const abe::Scheme& scheme) {
  std::vector<Workloads> all = {
      {"Building blocks (Zavattoni et al., Table II)", building_blocks(curve.engine())},
      {"The same for each of 256 rows", batched_blocks(curve.engine())},
      {"Inside the pairing (Aranha et al., Table 2)", inner_techniques(curve)}};
  if (scheme.is_identity_based()) {
    all.push_back({"One identity (Scott, Table 2)", identity_steps(curve, scheme)});
    return all;
  }
  all.push_back({"The scheme, with tables built and points decoded (Zavattoni et al., Table IV)",
                 zavattoni_steps(curve, scheme)});
  all.push_back({"The same, for a policy of 14 rows (Scott, Table 3)", scott_steps(curve, scheme)});
  all.push_back({"The scheme, with nothing kept (Anh et al., Table 3 and Figures 5 to 7)",
                 anh_steps(curve, scheme)});
  return all;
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
