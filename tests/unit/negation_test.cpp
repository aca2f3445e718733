// Negation. The attacks go past the software's checks, straight to the pairings.
#include "format/keys/declarations.hpp"
#include "format/keys/key_making.hpp"
#include "policy/explain.hpp"
#include "policy/matcher.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

const format::Declarations& negatable() {
  static const format::Declarations declared = [] {
    format::Declarations all;
    for (const policy::Attribute& one : attributes_of(
             {"contractor", "intern", "site = oslo", "site = bergen", "floor = 1", "floor = 2"})) {
      all.insert({one, false, true});
    }
    return all;
  }();
  return declared;
}

policy::Credentials issued_with(const std::vector<std::string>& written) {
  const std::vector<policy::Attribute> attributes = attributes_of(written);
  return {attributes, 5, policy::last_day, negative_parts(negatable(), attributes)};
}

// A condition on a name that takes values is neither true nor false of a key that has none.
struct Verdicts {
  bool is_true, is_false;
};

struct Negating {
  std::string text;
  std::function<Verdicts(const std::set<std::string>& held)> of;
};

Negating random_negating(Dice& dice, unsigned depth) {
  static const std::vector<std::string> conditions = {"contractor", "intern", "site = oslo",
                                                      "site = bergen", "floor = 1"};
  if (dice.below(3) == 0) {
    const Negating inner = random_negating(dice, depth);
    return {"not " + inner.text, [inner](const auto& held) {
              const Verdicts verdicts = inner.of(held);
              return Verdicts{verdicts.is_false, verdicts.is_true};
            }};
  }
  if (depth == 0) {
    const std::string text = dice.one_of(conditions), start = text.substr(0, text.find('='));
    return {text, [=](const std::set<std::string>& held) {
              const auto has_name = [&](const std::string& one) { return one.starts_with(start); };
              const bool is_decided = start == text || std::ranges::any_of(held, has_name);
              return Verdicts{held.contains(text), is_decided && !held.contains(text)};
            }};
  }
  const std::size_t count = 2 + dice.below(3), form = dice.below(3);
  const std::size_t needed = form == 0 ? count : form == 1 ? 1 : 1 + dice.below(count);
  std::string text = form == 2 ? std::to_string(needed) + " of (" : std::string("(");
  std::vector<Negating> parts;
  while (parts.size() < count) {
    if (!parts.empty()) text += form == 0 ? " and " : form == 1 ? " or " : ", ";
    text +=
        parts.emplace_back(random_negating(dice, static_cast<unsigned>(dice.below(depth)))).text;
  }
  return {text + ")", [=](const auto& held) {
            std::size_t certain = 0, possible = 0;
            for (const Negating& part : parts) {
              const Verdicts verdicts = part.of(held);
              certain += verdicts.is_true ? 1 : 0;
              possible += verdicts.is_false ? 0 : 1;
            }
            return Verdicts{certain >= needed, possible < needed};
          }};
}

TEST_CASE("random policies with negation agree with a truth table") {
  const std::vector<policy::Attribute> deniable = negatable_attributes(negatable());
  Dice dice(18);
  std::size_t admitted = 0, trials = 0;
  for (int round = 0; round < 150; ++round) {
    const Negating formula = random_negating(dice, 3);
    INFO(formula.text);
    const policy::Node tree = tree_of(formula.text);
    REQUIRE(tree_of(to_string(tree)) == tree);
    const policy::Lsss lsss(tree);
    policy::Matcher matcher(tree);
    for (unsigned bits = 0; bits < 1U << deniable.size(); ++bits, ++trials) {
      std::vector<std::string> held;
      for (std::size_t i = 0; i < deniable.size(); ++i) {
        if ((bits >> i & 1) != 0) held.push_back(to_string(deniable[i]));
      }
      const policy::Credentials key = issued_with(held);
      const std::vector<std::string> parts = key.labels();
      const auto has_part = [&](std::size_t row) {
        return std::ranges::count(parts, lsss.labels()[row]) != 0;
      };
      const bool expected = formula.of({held.begin(), held.end()}).is_true;
      admitted += expected ? 1 : 0;
      if (lsss.select(has_part).has_value() != expected ||
          matcher.is_satisfied_by(key.attributes, key.lacks) != expected ||
          policy::Holdings(key.attributes, key.lacks).satisfies(tree) != expected) {
        FAIL("with the attributes " << bits);
      }
    }
  }
  CHECK(admitted > trials / 5);
  CHECK(admitted < 4 * trials / 5);
}

TEST_CASE("a negation costs one row, and one part") {
  for (const std::string text :
       {"not contractor", "site != oslo", "not floor = 1", "not hired = 2020-01-01"}) {
    const policy::Lsss lsss(tree_of(text));
    REQUIRE(lsss.rows() == 1);
    CHECK(policy::describe_label(lsss.labels()[0]) == text);
  }
  const policy::Credentials key = issued_with({"intern"});
  CHECK(to_strings(key.lacks) == std::vector<std::string>{"contractor"});
  CHECK(key.labels().size() == policy::Credentials{key.attributes, key.serial}.labels().size() + 1);
}

TEST_CASE("a value that is not declared gives no negative part for its name") {
  CHECK(to_strings(issued_with({"site = olso", "site = bergen", "contractor = no", "intern"}).lacks)
            .empty());
  const auto own = attributes_of({"site = bergen", "floor = 2"}),
             others = attributes_of({"site = oslo", "intern"});
  CHECK(to_strings(negative_parts(negatable(), own, others)) ==
        std::vector<std::string>{"contractor", "floor = 1"});
}

class NegatingSystem {
 public:
  NegatingSystem(const abe::Scheme& scheme, const CurveInfo& curve)
      : master_(format::make_master_key(scheme, curve, {})),
        engine_(curve.engine()),
        kem_(master_.parameters.bind()),
        maker_(master_) {}

  format::SecretKey issue(const policy::Credentials& credentials) {
    return maker_.issue({std::nullopt, credentials});
  }

  // Whether the pairings give Z when the key's parts are taken to have these labels.
  bool recovers(const std::string& text, abe::Material key,
                const std::vector<std::string>& claimed) {
    const policy::Lsss lsss(tree_of(text));
    abe::Encapsulation made = kem_->encapsulate(lsss, abe::Coins::fresh(engine_));
    Choice valid = Choice::yes();
    const Elements z = kem_->decapsulate(
        key, made.capsule, abe::Recombination::find(engine_, lsss, claimed).value(), valid);
    REQUIRE(valid.reveal());  // so no check has stepped in
    return engine_.gt().encode(z) == engine_.gt().encode(made.z);
  }

  bool opens(const std::string& text, const format::SecretKey& key) {
    return recovers(text, key.material(), key.labels());
  }

  // Each of its parts in turn, but for the first and those of its serial and last day, poses as the
  // negative one.
  bool opens_posing(const std::string& text, const std::string& lacked,
                    const format::SecretKey& key) {
    const std::vector<std::string> labels = key.labels();
    const std::string wanted = label_of_negation(attributes_of({lacked})[0]);
    REQUIRE(std::ranges::count(labels, wanted) == 0);
    const policy::Credentials& held = key.holder.value().credentials;
    const std::size_t first_negative = labels.size() - held.lacks.size();
    for (std::size_t part = 1; part < labels.size(); ++part) {
      if (part > held.attributes.size() && part < first_negative) continue;
      std::vector<std::string> claimed = labels;
      claimed[part] = wanted;
      if (recovers(text, key.material(), claimed)) return true;
    }
    return false;
  }

  const Engine& engine() const { return engine_; }

 private:
  format::SecretKey master_;
  const Engine& engine_;
  std::unique_ptr<abe::Kem> kem_;
  format::KeyMaker maker_;
};

// Every scheme on the default curve, and the default scheme on every curve.
template <class Test>
void for_each_negating_system(Test test) {
  for (const CurveInfo& curve : all_curves()) {
    for (const abe::Scheme* scheme : abe::all_schemes()) {
      if (scheme->is_identity_based() || scheme->is_joint()) continue;
      if (&curve != all_curves().data() && scheme != abe::all_schemes()[0]) continue;
      INFO(scheme->name() << " on " << curve.name);
      NegatingSystem system(*scheme, curve);
      test(system);
    }
  }
}

TEST_CASE("an attribute cannot be delegated away, or edited into its negation") {
  for_each_negating_system([](NegatingSystem& system) {
    const std::string text = "study and not contractor";
    const auto study = attributes_of({"study"}), contractor = attributes_of({"contractor"});
    const format::SecretKey staff = system.issue(issued_with({"study"})),
                            other = system.issue(issued_with({"study", "contractor"}));
    CHECK(system.opens(text, staff));
    CHECK(system.opens(text, delegate(staff, study, 0, contractor)));
    CHECK_FALSE(system.opens_posing(text, "contractor", other));
    CHECK_FALSE(system.opens_posing(text, "contractor",
                                    delegate(other, study, 0, attributes_of({"intern"}))));
    CHECK_FALSE(system.opens_posing(text, "contractor", delegate(staff, study, 0)));
    CHECK_THROWS(delegate(other, study, 0, contractor));
  });
}

TEST_CASE("a key with two values, or from before the declaration, gets a wrong Z") {
  for_each_negating_system([](NegatingSystem& system) {
    const std::string text = "study and site != oslo";
    const policy::Credentials bergen = issued_with({"study", "site = bergen"});
    CHECK(system.opens(text, system.issue(bergen)));
    CHECK_FALSE(system.opens_posing(
        text, "site = oslo", system.issue(issued_with({"study", "site = bergen", "site = oslo"}))));
    CHECK_FALSE(
        system.opens_posing(text, "site = oslo", system.issue({bergen.attributes, bergen.serial})));
  });
}

TEST_CASE("another key's negative part gets a wrong Z") {
  for_each_negating_system([](NegatingSystem& system) {
    // The last part of the one is `not contractor`, and of the other `not intern`.
    const format::SecretKey lender = system.issue(issued_with({"guest", "intern"})),
                            borrower = system.issue(issued_with({"study", "contractor"}));
    const std::vector<std::string> claimed = issued_with({"study", "intern"}).labels();
    abe::Material pooled = borrower.material();
    const abe::Material lent = lender.material();
    for (std::size_t i = 0; i < pooled.size(); ++i) {
      if (pooled[i].size() == 1) continue;
      SecretBytes bytes = pooled[i].encode();
      std::copy_n(lent[i].encode().rbegin(), lent[i].group().encoded_size(), bytes.rbegin());
      pooled[i] = {system.engine(), lent[i].group_name(), bytes};
    }
    CHECK(system.opens("not contractor", lender));
    CHECK(system.recovers("study", pooled, claimed));
    CHECK_FALSE(system.recovers("study and not contractor", pooled, claimed));
  });
}

}  // namespace
}  // namespace cpabe::testing
