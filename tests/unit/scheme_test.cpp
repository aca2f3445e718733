// Every scheme on every curve. The attacks go past the software's checks, straight to the pairings.
#include <set>
#include "format/keys/key_making.hpp"
#include "one_clause.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

using abe::Material;
using abe::Recombination;
using format::SecretKey;
using policy::Credentials;

Credentials holding(const std::vector<std::string>& attributes, std::uint64_t serial = 5,
                    policy::Day expires = policy::last_day) {
  return {attributes_of(attributes), serial, expires};
}

class System {
 public:
  System(const abe::Scheme& scheme, const CurveInfo& curve)
      : master(format::make_master_key(scheme, curve, policy::Case::folded)),
        engine(curve.engine()),
        kem(master.parameters.bind()),
        maker_(master) {}

  SecretKey issue(const Credentials& credentials) {
    return maker_.issue({std::nullopt, credentials});
  }

  // Whether the pairings give Z when this key's parts are taken to have these labels.
  bool recovers(const policy::Access& access, Material key,
                const std::vector<std::string>& claimed) {
    const policy::Lsss lsss(access.whole());
    const abe::Encapsulation made = kem->encapsulate(lsss, abe::Coins::fresh(engine));
    Material capsule = abe::split(engine, master.parameters.scheme->capsule_shape(lsss),
                                  abe::encode(made.capsule));
    const auto recombination = Recombination::find(engine, lsss, claimed);
    REQUIRE(recombination);
    return gives(made.z, key, capsule, recombination.value());
  }

  bool gives(const Elements& z, Material& key, Material& capsule,
             const Recombination& recombination) {
    Choice valid = Choice::yes();
    const Elements found = kem->decapsulate(key, capsule, recombination, valid);
    REQUIRE(valid.reveal());  // so no check has stepped in
    return engine.gt().encode(found) == engine.gt().encode(z);
  }

  bool opens(const policy::Access& access, const SecretKey& key) {
    return recovers(access, key.material(), key.labels());
  }

  // Each part poses as the one in its place in the key of `claimed`.
  bool opens_posing_as(const policy::Access& access, const SecretKey& key,
                       const Credentials& claimed) {
    REQUIRE(claimed.labels().size() == key.holder.value().credentials.labels().size());
    return recovers(access, key.material(), claimed.labels());
  }

  // An identity-based scheme gets the first leaf alone.
  policy::Node if_it_can(const std::string& text) const {
    const policy::Node tree = tree_of(text);
    return master.parameters.scheme->is_identity_based() ? tree.children[0] : tree;
  }

  SecretKey master;
  const Engine& engine;
  std::unique_ptr<abe::Kem> kem;

 private:
  format::KeyMaker maker_;
};

enum class Schemes { all, with_policies, with_identities };

template <class Test>
void for_each_system(Test test, Schemes which = Schemes::with_policies) {
  for (const CurveInfo& curve : all_curves()) {
    for (const abe::Scheme* scheme : abe::all_schemes()) {
      if (scheme->is_joint()) continue;  // joint_test.cpp has it
      if (which != Schemes::all &&
          scheme->is_identity_based() != (which == Schemes::with_identities)) {
        continue;
      }
      INFO(scheme->name() << " on " << curve.name);
      System system(*scheme, curve);
      test(system);
    }
  }
}

std::string half_of_many() {
  std::string text = "40 of (a";
  for (int i = 1; i < 80; ++i) text += i % 3 == 0 ? ", x" : i % 3 == 1 ? ", b" : ", c";
  return text + ", n = 6)";
}

TEST_CASE("a key that satisfies a policy recovers Z") {
  for_each_system([](System& system) {
    const SecretKey key = system.issue(holding({"a", "b", "c", "n = 6"}));
    for (const std::string& text : std::vector<std::string>{
             "a", "x or (a and b)", "(a and x) or (a and b and a)", "2 of (x, a, x, x, c)",
             "2 of (a, x, a, 2 of (b, x, a))", "n >= 5 and n in 4..7 and n != 3", half_of_many()}) {
      INFO(text);
      CHECK(system.opens({tree_of(text)}, key));
    }
  });
}

TEST_CASE("tables and kept lines change no result") {
  for_each_system(
      [](System& system) {
        const SecretKey key = system.issue(holding({"a", "b"}));
        const policy::Lsss lsss(system.if_it_can("a and b"));
        const auto recombination = Recombination::find(system.engine, lsss, key.labels());
        const abe::Coins coins = abe::Coins::fresh(system.engine);
        const SecretBytes first = abe::encode(system.kem->encapsulate(lsss, coins).capsule);
        Material material = key.material();
        for (int use = 0; use < 6; ++use) {
          abe::Encapsulation made = system.kem->encapsulate(lsss, coins);
          CHECK(abe::encode(made.capsule) == first);
          CHECK(system.gives(made.z, material, made.capsule, recombination.value()));
        }
        CHECK(
            abe::encode(system.kem->encapsulate(lsss, abe::Coins::fresh(system.engine)).capsule) !=
            first);
      },
      Schemes::all);
}

TEST_CASE("a key that falls short gets a wrong Z from the rows that it has") {
  for_each_system([](System& system) {
    for (const std::string text : {"a and b", "b and a", "2 of (a, b, c)"}) {
      const policy::Lsss lsss(tree_of(text));
      abe::Encapsulation made = system.kem->encapsulate(lsss, abe::Coins::fresh(system.engine));
      Material key = system.issue(holding({"a"})).material();
      const policy::Selection row{policy::Gate::none, text[0] == 'b' ? 1U : 0U};
      CHECK_FALSE(system.gives(made.z, key, made.capsule, {system.engine, lsss, row, {0}}));
    }
  });
}

TEST_CASE("a renamed attribute, or a changed number, gets a wrong Z") {
  for_each_system([](System& system) {
    const SecretKey key = system.issue(holding({"a", "b", "n = 4"}));
    CHECK(system.opens_posing_as({tree_of("a and b")}, key, holding({"a", "b", "n = 7"})));
    CHECK_FALSE(system.opens_posing_as({tree_of("a and c")}, key, holding({"a", "c", "n = 4"})));
    CHECK_FALSE(system.opens_posing_as({tree_of("n >= 6")}, key, holding({"a", "b", "n = 7"})));
  });
}

TEST_CASE("two values in a key cannot be spliced into a third") {
  for_each_system([](System& system) {
    // 7 has only bits that 5 or 6 has.
    const SecretKey key = system.issue(holding({"n = 5", "n = 6"}));
    const std::vector<std::string> labels = key.holder.value().credentials.labels();
    const policy::Node seven = tree_of("n = 7");
    for (std::size_t part = 7; part < 12; ++part) {
      std::vector<std::string> claimed = labels;
      claimed[part] = policy::Lsss(seven).labels()[0];
      CHECK_FALSE(system.recovers({seven}, key.material(), claimed));
    }
  });
}

TEST_CASE("two keys pooled get a wrong Z") {
  for_each_system([](System& system) {
    const std::array keys = {system.issue(holding({"a", "x"})).material(),
                             system.issue(holding({"x", "b"})).material()};
    const std::vector<std::string> claimed = holding({"a", "b"}).labels();
    // The parts that stand for no attribute may each come from either key.
    for (unsigned source = 0; source < 1U << keys[0].size(); ++source) {
      Material pooled;
      for (std::size_t i = 0; i < keys[0].size(); ++i) {
        const abe::Strip& strip = keys[source >> i & 1][i];
        SecretBytes bytes = keys[1][i].encode();
        std::copy_n(keys[0][i].encode().begin(), strip.group().encoded_size(), bytes.begin());
        pooled.push_back(strip.size() == 1 ? strip
                                           : abe::Strip(system.engine, strip.group_name(), bytes));
      }
      if (source == 0) CHECK(system.recovers({tree_of("a")}, pooled, claimed));
      if (source + 1 == 1U << keys[0].size())
        CHECK(system.recovers({tree_of("b")}, pooled, claimed));
      CHECK_FALSE(system.recovers({tree_of("a and b")}, pooled, claimed));
    }
  });
}

TEST_CASE("a delegated key is fresh, and opens only what its subset does") {
  for_each_system([](System& system) {
    const SecretKey parent = system.issue(holding({"a", "b", "n = 6"}));
    const SecretKey child = delegate(parent, attributes_of({"n = 6", "b"}), 0);
    const SecretKey grandchild = delegate(child, attributes_of({"b"}), 0);
    CHECK(system.opens({tree_of("b and n >= 5")}, child));
    CHECK(system.opens({tree_of("b")}, grandchild));
    CHECK_FALSE(system.opens_posing_as({tree_of("a")}, grandchild, holding({"a"})));
    const std::string_view old_bytes = text_of(parent.secret), new_bytes = text_of(child.secret);
    for (std::size_t at = 0; at < new_bytes.size(); at += 16) {
      CHECK(old_bytes.find(new_bytes.substr(at, 16)) == old_bytes.npos);
    }
  });
}

TEST_CASE("a revoked key, its delegates and an expired key get a wrong Z") {
  for_each_system([](System& system) {
    policy::Access access{tree_of("a"), {}, 50'000};
    access.revoked.insert({4, 5});
    const Credentials standing = holding({"a"}, 6, 50'000);
    const SecretKey revoked = system.issue(holding({"a"}, 5, 50'000)),
                    expired = system.issue(holding({"a"}, 6, 49'999));
    CHECK(system.opens(access, system.issue(standing)));
    CHECK(system.opens(access, delegate(system.issue(standing), standing.attributes, 0)));
    for (const SecretKey& key : {revoked, delegate(revoked, standing.attributes, 0), expired,
                                 delegate(expired, standing.attributes, 0)}) {
      CHECK_FALSE(Recombination::find(system.engine, policy::Lsss(access.whole()),
                                      key.holder.value().credentials.labels()));
      CHECK_FALSE(system.opens_posing_as(access, key, standing));
    }
  });
}

TEST_CASE("a stanza opens only as it was made, even in rows that the key does not use") {
  for_each_system(
      [](System& system) {
        const format::Parameters& parameters = system.master.parameters;
        format::Wrapper wrapper(parameters);
        const Secret file_key = random_secret();
        format::Stanza stanza = blank_stanza(parameters, {system.if_it_can("a or b")}),
                       other = stanza;
        fill(wrapper, stanza, file_key);
        fill(wrapper, other, file_key);
        const SecretKey key = system.issue(holding({"a"}));
        const auto expect = [&](const format::Stanza& candidate,
                                const std::optional<Secret>& result) {
          const policy::Lsss lsss(candidate.clauses[0].access.whole());
          Material material = key.material(), master = system.master.material();
          const auto recombination = Recombination::find(system.engine, lsss, key.labels());
          CHECK(open_with(candidate, {wrapper, lsss, material, &recombination.value()}) == result);
          CHECK(open_with(candidate, {wrapper, lsss, master}) == result);
        };
        expect(stanza, file_key);

        // Each element in turn gives way to a valid one from another capsule, or to zeros.
        std::vector<std::size_t> sizes;
        for (const auto& [group, count] :
             parameters.scheme->capsule_shape(policy::Lsss(system.if_it_can("a or b")))) {
          sizes.insert(sizes.end(), count, abe::encoded_size(system.engine, {{group, 1}}));
        }
        sizes.insert(sizes.end(), {32, 48});
        std::ptrdiff_t at = 0;
        for (const std::size_t size : sizes) {
          format::Stanza changed = stanza;
          std::copy_n(other.body.begin() + at, size, changed.body.begin() + at);
          expect(changed, std::nullopt);
          std::fill_n(changed.body.begin() + at, size, 0);
          expect(changed, std::nullopt);
          at += static_cast<std::ptrdiff_t>(size);
        }
        REQUIRE(static_cast<std::size_t>(at) == stanza.body.size());
        stanza.clauses[0].access = {
            tree_of("1 of (" + to_string(system.if_it_can("a or c")) + ")")};
        expect(stanza, std::nullopt);
      },
      Schemes::all);
}

// A point of the curve that is not in the group, or nothing if the curve has no such point.
std::optional<Elements> outsider_of(const SourceGroup& group) {
  SecretBytes bytes = group.encode(group.generator());
  for (int tries = 0; tries < 40; ++tries) {
    ++bytes.back();
    Choice on_curve = Choice::yes();
    Elements point = group.decode(bytes, on_curve);
    if ((on_curve & ~group.are_generators(point)).reveal()) return point;
  }
  return std::nullopt;
}

// Each element that the key uses, in turn, is put outside its group: alone, and in each of that
// many places of a batch.
void expect_outsiders_refused(System& system, const std::string& text, std::size_t batch) {
  INFO(text);
  const SecretKey key = system.issue(holding({"a", "b", "c", "d", "e", "f", "g", "h", "n = 6"}));
  const policy::Lsss lsss(tree_of(text));
  const auto rows = Recombination::find(system.engine, lsss, key.labels()).value();
  const abe::Shape shape = key.parameters.scheme->capsule_shape(lsss);
  const SecretBytes honest =
      abe::encode(system.kem->encapsulate(lsss, abe::Coins::fresh(system.engine)).capsule);
  const bool shares_d = key.parameters.scheme->name() == "fabeo";
  const std::array<std::vector<std::size_t>, 3> used = {
      {{0}, rows.rows(), shares_d ? rows.by_repeat().names : rows.rows()}};
  Material material = key.material();
  for (std::size_t strip = 0, start = 0; strip < shape.size(); ++strip) {
    const SourceGroup& group = abe::source_group_of(system.engine, shape[strip].group);
    const std::size_t first =
        std::exchange(start, start + shape[strip].count * group.encoded_size());
    const std::optional<Elements> outsider = outsider_of(group);
    if (!outsider) continue;
    for (const std::size_t index : std::set{used[strip].front(), used[strip].back()}) {
      INFO("element " << index << " of strip " << strip);
      SecretBytes spoilt = honest;
      std::ranges::copy(group.encode(*outsider), &spoilt[first + index * group.encoded_size()]);
      Material capsule = abe::split(system.engine, shape, spoilt);
      Choice alone = Choice::yes();
      system.kem->decapsulate(material, capsule, rows, alone);
      CHECK_FALSE(alone.reveal());

      for (std::size_t place = 0; place < batch; ++place) {
        std::vector<abe::CapsuleToOpen> capsules;
        capsules.reserve(batch);
        for (std::size_t i = 0; i < batch; ++i)
          capsules.push_back(
              {abe::split(system.engine, shape, i == place ? spoilt : honest), rows});
        SecretVector<Choice> valid(batch, Choice::yes());
        system.kem->decapsulate_each(material, capsules, valid);
        for (std::size_t i = 0; i < batch; ++i) CHECK(valid[i].reveal() == (i != place));
      }
    }
  }
}

// A reader who makes no rows relies on this verdict, and a wrong Z would hide its absence.
TEST_CASE("the pairings' own verdict refuses each input that is outside its group") {
  for_each_system([](System& system) {
    if (!system.master.parameters.scheme->opens_without_encrypting()) return;
    const bool is_default = system.master.parameters.curve == all_curves().data();
    expect_outsiders_refused(system, "a and b", is_default ? 9 : 0);
    if (!is_default) return;
    // A denominator and a repeated attribute; the affine loop; weights too long for 64 bits.
    expect_outsiders_refused(system, "2 of (a, x, x, b) and a", 2);
    expect_outsiders_refused(system, "a and b and c and d and e and f and g and h", 2);
    expect_outsiders_refused(system, half_of_many(), 0);
  });
}

TEST_CASE("the full check finds any element that does not belong") {
  for_each_system(
      [](System& system) {
        const SecretKey key = system.issue(holding({"a"})), other = system.issue(holding({"a"}));
        CHECK(complaint_of([&] { check_in_full(key); }).empty());
        CHECK(complaint_of([&] { check_in_full(system.master); }).empty());
        SecretKey mixed = key;
        const auto last = static_cast<std::ptrdiff_t>(key.material().back().group().encoded_size());
        std::copy(other.secret.end() - last, other.secret.end(), mixed.secret.end() - last);
        CHECK(mentions(complaint_of([&] { check_in_full(mixed); }), "not a valid key"));
        SecretKey stranger = system.master;
        stranger.secret =
            format::make_master_key(*key.parameters.scheme, *key.parameters.curve, {}).secret;
        CHECK(mentions(complaint_of([&] { check_in_full(stranger); }), "not a valid key"));
        // The signing seed follows the elements.
        const auto end = static_cast<std::ptrdiff_t>(stranger.secret.size() - sizeof(Secret));
        const auto size =
            static_cast<std::ptrdiff_t>(stranger.material().back().group().encoded_size());
        mixed = system.master;
        std::copy_n(stranger.secret.begin() + end - size, size, mixed.secret.begin() + end - size);
        CHECK(mentions(complaint_of([&] { check_in_full(mixed); }), "not a valid key"));

        // Two parts that change places cancel wherever their rows share a scalar.
        mixed = system.issue(holding({"a", "b"}));
        std::swap_ranges(mixed.secret.end() - last, mixed.secret.end(),
                         mixed.secret.end() - 2 * last);
        CHECK(mentions(complaint_of([&] { check_in_full(mixed); }), "not a valid key"));
      },
      Schemes::all);
}

TEST_CASE("parameters whose Y is 1 are refused") {
  for_each_system(
      [](System& system) {
        format::Parameters parameters = system.master.parameters;
        const SecretBytes one = system.engine.gt().encode(system.engine.gt().sum({}));
        std::copy(one.rbegin(), one.rend(), parameters.elements.rbegin());
        CHECK(mentions(complaint_of([&] { parameters.bind(); }), "not elements of their groups"));
      },
      Schemes::all);
}

TEST_CASE("an identity's key opens its own capsules alone") {
  for_each_system(
      [](System& system) {
        const SecretKey key = system.issue(holding({"alice", "desk = 7"}));
        const SecretKey other = system.issue(holding({"alice", "bob"}));
        REQUIRE(key.labels().size() == 2);
        for (const std::string text : {"alice", "desk = 7"})
          CHECK(system.opens({tree_of(text)}, key));
        CHECK_FALSE(system.recovers({tree_of("bob")}, key.material(), other.labels()));
        const Material pooled = {key.material()[0], other.material()[1]};
        CHECK_FALSE(system.recovers({tree_of("alice")}, pooled, key.labels()));
      },
      Schemes::with_identities);
}

// If two rows of one attribute shared an r, their difference would be [lambda - lambda']A.
TEST_CASE("fabeo has an r for each repeat of an attribute, where ranges overlap too") {
  const abe::Scheme& fabeo = *abe::find_scheme("fabeo");
  System system(fabeo, all_curves()[0]);
  const SecretKey key = system.issue(holding({"a", "b", "n = 6"}));
  for (const auto& [text, scalars] : std::vector<std::pair<std::string, std::size_t>>{
           {"a and b and n >= 5", 1},
           {"a or (b and a) or 2 of (a, b, x)", 3},
           {"n >= 5 and n > 3", 2},
           {"(n in 4..7 or x) and 2 of (n < 8, n in 4..9, n in 4..7)", 3}}) {
    INFO(text);
    const policy::Lsss lsss(tree_of(text));
    Material capsule = system.kem->encapsulate(lsss, abe::Coins::fresh(system.engine)).capsule;
    CHECK(capsule.back().size() == scalars);
    CHECK(system.opens({tree_of(text)}, key));
  }

  // Both rows of an OR have one share, so only their r can tell them apart.
  Material capsule =
      system.kem->encapsulate(policy::Lsss(tree_of("a or a")), abe::Coins::fresh(system.engine))
          .capsule;
  const SecretBytes rows = capsule[1].encode();
  const std::size_t half = rows.size() / 2;
  CHECK_FALSE(same_bytes(ByteView(rows).first(half), ByteView(rows).last(half)).reveal());
}

}  // namespace
}  // namespace cpabe::testing
