// The scheme joint. The attacks go past the software's checks, straight to the transform.
#include "abe/joint.hpp"

#include <deque>

#include "format/keys/key_making.hpp"
#include "format/stanza/unwrapping.hpp"
#include "policy/explain.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

// What is presented for one clause. No labels mean a master key.
struct Presented {
  abe::Material material;
  std::vector<std::string> labels;

  static Presented of(const format::SecretKey& key) { return {key.material(), key.labels()}; }
};

class Federation {
 public:
  explicit Federation(const CurveInfo& curve) : engine(curve.engine()) {
    for (const char* const label : {"h", "u"}) {
      masters.emplace(label, format::make_master_key(*abe::find_scheme("joint"), curve, {}, label));
    }
  }

  format::SecretKey issue(const std::string& label, const std::string& person,
                          const std::vector<std::string>& attributes,
                          std::uint64_t serial = 5) const {
    return format::KeyMaker(masters.at(label))
        .issue({std::nullopt, {attributes_of(attributes), serial}, 0, person});
  }

  format::Stanza wrap_for(const std::map<std::string, policy::Access>& demands) const {
    std::vector<format::Clause> clauses;
    for (const auto& [label, access] : demands)
      clauses.push_back(format::Clause::of(masters.at(label).parameters, 1, access));
    format::Stanza stanza = format::Stanza::blank(masters.at("h").parameters, clauses);
    std::deque<format::Wrapper> wrappers;
    std::vector<format::Wrapper*> in_order;
    for (const format::Clause& clause : stanza.clauses)
      in_order.push_back(&wrappers.emplace_back(masters.at(clause.label).parameters));
    wrap(stanza, in_order, file_key);
    return stanza;
  }

  format::Stanza wrap_for(const std::string& hospital, const std::string& university) const {
    return wrap_for({{"h", {tree_of(hospital)}}, {"u", {tree_of(university)}}});
  }

  bool opens(const format::Stanza& stanza, std::map<std::string, Presented> presented,
             const std::string& person) const {
    std::deque<format::Wrapper> wrappers;
    std::deque<policy::Lsss> matrices;
    std::deque<abe::Recombination> recombinations;
    std::vector<format::ClauseKey> keys;
    for (const format::Clause& clause : stanza.clauses) {
      auto& [material, labels] = presented.at(clause.label);
      const policy::Lsss& lsss = matrices.emplace_back(clause.access.whole());
      keys.push_back({wrappers.emplace_back(masters.at(clause.label).parameters), lsss, material,
                      labels.empty()
                          ? nullptr
                          : &recombinations.emplace_back(
                                abe::Recombination::find(engine, lsss, labels).value())});
    }
    const auto opened = unwrap(stanza, keys, person);
    return opened && opened->file_key == file_key;
  }

  bool opens(const format::Stanza& stanza, const format::SecretKey& hospital,
             const format::SecretKey& university, const std::string& person) const {
    return opens(stanza, {{"h", Presented::of(hospital)}, {"u", Presented::of(university)}},
                 person);
  }

  const Engine& engine;
  std::map<std::string, format::SecretKey> masters;
  const Secret file_key = random_secret();
};

template <class Test>
void for_each_federation(Test test) {
  for (const CurveInfo& curve : all_curves()) {
    INFO(curve.name);
    Federation federation(curve);
    test(federation);
  }
}

// The first key, with the second's part in place of its first.
abe::Material with_first_part_of(const format::SecretKey& key, const format::SecretKey& other) {
  abe::Material material = key.material();
  abe::Strip& parts = material[abe::Waters::K_x];
  SecretBytes bytes = parts.encode();
  std::copy_n(other.material()[abe::Waters::K_x].encode().begin(), parts.group().encoded_size(),
              bytes.begin());
  parts = {key.parameters.engine(), abe::GroupName::g1, bytes};
  return material;
}

TEST_CASE("a joint stanza opens for one person, and not for two or under another id") {
  for_each_federation([](Federation& all) {
    const format::Stanza stanza = all.wrap_for("doctor", "researcher and year >= 2");
    const format::SecretKey doctor = all.issue("h", "ana", {"doctor", "surgeon"}),
                            ana = all.issue("u", "ana", {"researcher", "year = 3"}),
                            bo = all.issue("u", "bo", {"researcher", "year = 3"});
    CHECK(all.opens(stanza, doctor, ana, "ana"));
    CHECK(all.opens(stanza, delegate(doctor, attributes_of({"doctor"}), 0), ana, "ana"));
    for (const std::string person : {"ana", "bo", ""})
      CHECK_FALSE(all.opens(stanza, doctor, bo, person));
    CHECK_FALSE(all.opens(stanza, doctor, ana, "bo"));
    CHECK_FALSE(all.opens(stanza, doctor, ana, ""));

    format::SecretKey edited = bo;
    edited.holder.value().person = "ana";
    CHECK(complaint_of([&] { check_in_full(bo); }).empty());
    CHECK(mentions(complaint_of([&] { check_in_full(edited); }), "not a valid key"));
  });
}

TEST_CASE("several people with partial keys open no joint stanza") {
  for_each_federation([](Federation& all) {
    const format::SecretKey ana = all.issue("h", "ana", {"doctor", "x"}),
                            bo = all.issue("h", "bo", {"x", "surgeon"});
    const std::vector<std::string> claimed =
        policy::Credentials{attributes_of({"doctor", "surgeon"}), 5}.labels();
    const auto opens_pooled = [&](const std::string& text, const std::string& person) {
      const Presented university = Presented::of(all.issue("u", person, {"researcher"}));
      return all.opens(all.wrap_for(text, "researcher"),
                       {{"h", {with_first_part_of(bo, ana), claimed}}, {"u", university}}, person);
    };
    CHECK(opens_pooled("surgeon", "bo"));
    for (const std::string person : {"ana", "bo", "cy"})
      CHECK_FALSE(opens_pooled("doctor and surgeon", person));
  });
}

TEST_CASE("a demoted person cannot join the old key's attributes to the new key's serial") {
  for_each_federation([](Federation& all) {
    const format::SecretKey old = all.issue("h", "ana", {"doctor"}, 4),
                            now = all.issue("h", "ana", {"nurse"}, 6);
    const Presented university = Presented::of(all.issue("u", "ana", {"researcher"}));
    const auto opens = [&](const std::string& text, const Presented& hospital) {
      const policy::Access access{tree_of(text), policy::RangeSet::of({{4, 4}})};
      return all.opens(all.wrap_for({{"h", access}, {"u", {tree_of("researcher")}}}),
                       {{"h", hospital}, {"u", university}}, "ana");
    };
    const std::vector<std::string> claimed =
        policy::Credentials{attributes_of({"doctor"}), 6}.labels();
    CHECK(opens("nurse", Presented::of(now)));
    CHECK_FALSE(opens("doctor", {old.material(), claimed}));
    abe::Material mixed = with_first_part_of(now, old);
    CHECK_FALSE(opens("doctor", {mixed, claimed}));
    for (const std::size_t strip : {abe::Waters::K, abe::Waters::L}) {
      mixed[strip] = old.material()[strip];
      CHECK_FALSE(opens("doctor", {mixed, claimed}));
    }
  });
}

TEST_CASE("a master key stands in for its own clause alone") {
  for_each_federation([](Federation& all) {
    const format::Stanza stanza = all.wrap_for("doctor", "researcher");
    const format::SecretKey &hospital = all.masters.at("h"), &university = all.masters.at("u");
    CHECK(all.opens(stanza, hospital, university, ""));
    CHECK(all.opens(stanza, hospital, university, "anybody"));
    CHECK(all.opens(stanza, hospital, all.issue("u", "bo", {"researcher"}), "bo"));
    CHECK_FALSE(all.opens(stanza, hospital, hospital, ""));
    CHECK_FALSE(all.opens(stanza, hospital, all.issue("h", "bo", {"researcher"}), "bo"));

    CHECK(complaint_of([&] { check_in_full(hospital); }).empty());
    format::SecretKey other_y = hospital;
    const std::size_t size = all.engine.g1().encoded_size();
    std::copy_n(ByteView(university.secret).subspan(size).begin(), size,
                MutableBytes(other_y.secret).subspan(size).begin());
    CHECK(mentions(complaint_of([&] { check_in_full(other_y); }), "not a valid key"));
  });
}

TEST_CASE("no joint key is issued without a person") {
  const Federation all(all_curves()[0]);
  CHECK(mentions(complaint_of([&] { all.issue("h", "", {"doctor"}); }), "needs its person's id"));
  abe::Material master = all.masters.at("h").material();
  Choice valid = Choice::yes();
  CHECK_THROWS(all.masters.at("h").parameters.bind()->issue(master, {},
                                                            abe::Coins::fresh(all.engine), valid));
}

// It publishes Y = e(P, Q)^(c + d) / Y_h. Under one s, Z would be e([c]P, C'_h) e([d]P, C'_u).
TEST_CASE("an authority gains nothing by choosing its Y, A or B from the other's") {
  for_each_federation([](Federation& all) {
    const Engine& engine = all.engine;
    const format::SecretKey& honest = all.masters.at("h");
    const abe::Shape shape = honest.parameters.scheme->parameters_shape();
    abe::Material theirs = abe::split(engine, shape, honest.parameters.elements),
                  own = abe::split(engine, shape, all.masters.at("u").parameters.elements);
    Choice valid = Choice::yes();
    const Elements known =
        engine.g1().multiply_generator(abe::Coins::fresh(engine).draw("c and d", 2));
    const Elements sum = engine.g1().sum(known),
                   y = engine.pair({sum, engine.g2().generator(), {}, {}}, valid);
    const auto master_of = [&](const Elements& point) {
      return Presented{{{engine, abe::GroupName::g1, point}}, {}};
    };
    const Presented true_master =
        master_of(engine.g1().add(sum, engine.g1().negate(honest.material()[0].all(valid))));

    own[abe::Joint::Y] = {engine, abe::GroupName::gt,
                          engine.gt().add(y, engine.gt().negate(theirs[abe::Joint::Y].all(valid)))};
    const abe::Strip opposite_b(engine, abe::GroupName::g2,
                                engine.g2().negate(theirs[abe::Joint::B].all(valid)));
    for (const auto& [strip, chosen] : {std::pair(abe::Joint::Y, own[abe::Joint::Y]),
                                        {abe::Joint::A, theirs[abe::Joint::A]},
                                        {abe::Joint::B, theirs[abe::Joint::B]},
                                        {abe::Joint::B, opposite_b}}) {
      own[strip] = chosen;
      const SecretBytes elements = abe::encode(own);
      all.masters.at("u").parameters.elements.assign(elements.begin(), elements.end());
      const format::Stanza stanza = all.wrap_for("a", "a");
      CHECK(all.opens(stanza, {{"h", Presented::of(honest)}, {"u", true_master}}, ""));
      CHECK_FALSE(
          all.opens(stanza, {{"h", master_of(known.at(0))}, {"u", master_of(known.at(1))}}, ""));
    }

    // With shared coins the attack works, and even with the same A the rows differ, since H binds
    // the id.
    const abe::Coins coins = abe::Coins::fresh(engine);
    const policy::Lsss lsss(tree_of("a"));
    abe::Encapsulation first = honest.parameters.bind()->encapsulate(lsss, coins),
                       second = all.masters.at("u").parameters.bind()->encapsulate(lsss, coins);
    const Elements guess =
        engine.pair({sum, first.capsule[abe::Waters::C_prime].all(valid), {}, {}}, valid);
    CHECK(engine.gt().encode(guess) == engine.gt().encode(engine.gt().add(first.z, second.z)));
    CHECK(first.capsule[abe::Waters::C_i].encode() != second.capsule[abe::Waters::C_i].encode());
  });
}

TEST_CASE("a joint stanza does not open with a clause dropped, swapped or replaced") {
  for_each_federation([](Federation& all) {
    const format::Stanza stanza = all.wrap_for("a", "b"), other = all.wrap_for("a", "b");
    const format::SecretKey hospital = all.issue("h", "ana", {"a", "b"}),
                            university = all.issue("u", "ana", {"a", "b"});
    const auto opens = [&](const format::Stanza& candidate) {
      const bool by_user = all.opens(candidate, hospital, university, "ana");
      CHECK(all.opens(candidate, all.masters.at("h"), all.masters.at("u"), "") == by_user);
      return by_user;
    };
    CHECK(opens(stanza));
    const auto e_size = static_cast<std::ptrdiff_t>(all.engine.g2().encoded_size());
    const std::ptrdiff_t size =
        2 * e_size + static_cast<std::ptrdiff_t>(all.engine.g1().encoded_size());
    for (const std::ptrdiff_t clause : {0, 1}) {
      format::Stanza changed = stanza;
      changed.clauses.erase(changed.clauses.begin() + clause);
      changed.body.erase(changed.body.begin() + clause * size,
                         changed.body.begin() + (clause + 1) * size);
      REQUIRE(changed.body.size() == body_size(changed));
      CHECK_FALSE(opens(changed));
      changed = stanza;
      std::copy_n(other.body.begin() + clause * size, size, changed.body.begin() + clause * size);
      CHECK_FALSE(opens(changed));
    }
    format::Stanza changed = stanza;
    std::swap(changed.clauses[0].access, changed.clauses[1].access);
    CHECK_FALSE(opens(changed));
    changed = stanza;
    std::swap(changed.clauses[0], changed.clauses[1]);
    std::swap_ranges(changed.body.begin(), changed.body.begin() + size,
                     changed.body.begin() + size);
    CHECK_FALSE(opens(changed));
    changed = stanza;
    std::copy_n(other.body.begin() + 2 * size, e_size, changed.body.begin() + 2 * size);
    CHECK_FALSE(opens(changed));
    std::fill_n(changed.body.begin() + 2 * size, e_size, 0);
    CHECK_FALSE(opens(changed));
  });
}

policy::Node labelled_tree(const std::string& text) {
  const policy::AuthorityLabels labels = {
      {"h", policy::Case::folded}, {"u", policy::Case::sensitive}, {"w", policy::Case::folded}};
  return policy::parse(text, {.labels = &labels}).tree;
}

std::string random_across(Dice& dice, unsigned depth) {
  if (depth == 0 || dice.below(4) == 0)
    return std::string{"huw"[dice.below(3)], ':', ':', "ab"[dice.below(2)]};
  const std::size_t count = 2 + dice.below(3), form = dice.below(3);
  std::string text = form == 2 ? std::to_string(1 + dice.below(count)) + " of (" : std::string("(");
  for (std::size_t i = 0; i < count; ++i) {
    text.append(i == 0      ? ""
                : form == 0 ? " and "
                : form == 1 ? " or "
                            : ", ")
        .append(random_across(dice, depth - 1));
  }
  return text + ")";
}

bool is_met_across(const policy::Node& node, unsigned held) {
  if (node.gate == policy::Gate::none) {
    return (held >> (2 * std::string_view("huw").find(node.leaf.authority) +
                     (node.leaf.name == "a" ? 0 : 1)) &
            1) != 0;
  }
  const auto met = std::ranges::count_if(
      node.children, [&](const auto& child) { return is_met_across(child, held); });
  return static_cast<std::size_t>(met) >= node.threshold;
}

TEST_CASE("the alternatives of a policy across authorities admit exactly whom it does") {
  Dice dice(7);
  for (int round = 0; round < 300; ++round) {
    const std::string text = random_across(dice, 2);
    INFO(text);
    const policy::Node tree = labelled_tree(text);
    CHECK(to_string(labelled_tree(to_string(tree))) == to_string(tree));
    std::vector<policy::Node> ways;
    for (const policy::Alternative& one : alternatives_of(tree, 1000)) ways.push_back(to_tree(one));
    const policy::Node expanded = policy::Node::any_of(ways);
    for (unsigned held = 0; held < 64; ++held) {
      if (is_met_across(expanded, held) != is_met_across(tree, held))
        FAIL("with the attributes " << held);
    }
  }
}

TEST_CASE("labels are read strictly, and each authority's conditions stay together") {
  CHECK(to_string(labelled_tree("H::Doctor and u::(Dean or not X) and not w::s = t")) ==
        "h::doctor and u::(Dean or not X) and w::s != t");
  CHECK(alternatives_of(labelled_tree("2 of (h::a, h::b, h::c, u::d)"), 2).size() == 2);
  CHECK(alternatives_of(labelled_tree("h::a or (u::b and h::c) or h::d"), 2).size() == 2);
  std::string wide = "h::a";
  for (int i = 0; i < 11; ++i)
    wide += " and (h::b" + std::to_string(i) + " or u::c" + std::to_string(i) + ")";
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"h::a and b", "some do not"},
           {"b or h::a", "some do not"},
           {"h::(a and u::b)", "stands inside"},
           {"x::a", "none of the public keys has the label 'x'"},
           {"h::", "expected an attribute"},
           {wide, "too many ways"}}) {
    INFO(text);
    CHECK(mentions(complaint_of([source = text] { alternatives_of(labelled_tree(source), 1000); }),
                   complaint));
  }
}

}  // namespace
}  // namespace cpabe::testing
