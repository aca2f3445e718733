// The comparison of policies against truth tables, and that of whole files' access.
#include <bitset>

#include "format/stanza/access_change.hpp"
#include "policy/explain.hpp"
#include "policy/implication.hpp"
#include "policy/matcher.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

// A key holds any of these, as the bits of its number say. The four values of n stand for all
// numbers: no condition below tells two numbers apart that lie between the same two of them.
const std::vector<std::string> universe = {"a",     "b",     "c",     "d = x", "d = y",
                                           "n = 1", "n = 2", "n = 3", "n = 4"};
constexpr std::size_t key_count = 512;
using TruthTable = std::bitset<key_count>;

struct Tabulated {
  std::string text;
  TruthTable truth;
};

Tabulated random_tabulated(Dice& dice, unsigned depth) {
  // Each with the attributes of which it needs one.
  static const std::vector<std::pair<std::string, unsigned>> conditions = {
      {"a", 0x1},       {"b", 0x2},        {"c", 0x4},        {"d = x", 0x8},
      {"d = y", 0x10},  {"n <= 1", 0x20},  {"n = 2", 0x40},   {"n in 2..3", 0xc0},
      {"n <= 3", 0xe0}, {"n >= 2", 0x1c0}, {"n >= 3", 0x180}, {"n >= 4", 0x100}};
  Tabulated formula;
  if (depth == 0 || dice.below(4) == 0) {
    const auto [text, needed] = dice.one_of(conditions);
    for (std::size_t key = 0; key < key_count; ++key) formula.truth[key] = (key & needed) != 0;
    formula.text = text;
    return formula;
  }
  const std::size_t count = 2 + dice.below(2), form = dice.below(3);
  const std::size_t threshold = form == 0 ? count : form == 1 ? 1 : 1 + dice.below(count);
  const char* const separator = form == 0 ? " and " : form == 1 ? " or " : ", ";
  std::array<std::size_t, key_count> met{};
  formula.text = form == 2 ? std::to_string(threshold) + " of (" : std::string("(");
  for (std::size_t i = 0; i < count; ++i) {
    const Tabulated part = random_tabulated(dice, depth - 1);
    formula.text.append(i == 0 ? "" : separator).append(part.text);
    for (std::size_t key = 0; key < key_count; ++key) met[key] += part.truth[key] ? 1 : 0;
  }
  formula.text += ")";
  for (std::size_t key = 0; key < key_count; ++key) formula.truth[key] = met[key] >= threshold;
  return formula;
}

TEST_CASE("the comparison of small policies agrees with their truth tables") {
  Dice dice(14);
  std::vector<std::pair<Tabulated, policy::Node>> policies;
  while (policies.size() < 150) {
    const Tabulated formula = random_tabulated(dice, 2);
    policies.emplace_back(formula, tree_of(formula.text));
  }
  std::size_t implications = 0;
  for (const auto& [narrow, narrow_tree] : policies) {
    for (const auto& [wide, wide_tree] : policies) {
      const bool implies = (narrow.truth & ~wide.truth).none();
      implications += implies ? 1 : 0;
      if (is_shown_to_imply(narrow_tree, wide_tree) != implies) {
        FAIL(narrow.text << (implies ? " implies " : " does not imply ") << wide.text);
      }
    }
  }
  CHECK(implications > 2000);
  CHECK(implications < 10000);
}

TEST_CASE("the comparison of large policies never calls a wider one narrower") {
  Dice dice(15);
  std::size_t shown = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Tabulated narrow = random_tabulated(dice, 5), wide = random_tabulated(dice, 5);
    if (!is_shown_to_imply(tree_of(narrow.text), tree_of(wide.text))) continue;
    ++shown;
    if ((narrow.truth & ~wide.truth).any()) FAIL(narrow.text << " does not imply " << wide.text);
  }
  CHECK(shown > 20);
}

TEST_CASE("the comparison sees one condition dropped from thousands") {
  std::string most = "x0";
  for (int i = 1; i < 3000; ++i) most += " or (x" + std::to_string(i) + " and staff)";
  const policy::Node strict = tree_of(most + " or (y and staff)"), loose = tree_of(most + " or y");
  CHECK(is_shown_to_imply(strict, loose));
  CHECK_FALSE(is_shown_to_imply(loose, strict));
}

TEST_CASE("both evaluations of a policy agree with its truth table") {
  std::vector<std::vector<policy::Attribute>> keys(key_count);
  const std::vector<policy::Attribute> attributes = attributes_of(universe);
  for (std::size_t key = 0; key < key_count; ++key) {
    for (std::size_t i = 0; i < attributes.size(); ++i) {
      if ((key >> i & 1) != 0) keys[key].push_back(attributes[i]);
    }
  }
  Dice dice(16);
  for (int trial = 0; trial < 100; ++trial) {
    const Tabulated formula = random_tabulated(dice, 3);
    const policy::Node tree = tree_of(formula.text);
    policy::Matcher matcher(tree);
    TruthTable matched, satisfied;
    for (std::size_t key = 0; key < key_count; ++key) {
      matched[key] = matcher.is_satisfied_by(keys[key]);
      satisfied[key] = policy::Holdings(keys[key]).satisfies(tree);
    }
    INFO(formula.text);
    CHECK(matched == formula.truth);
    CHECK(satisfied == formula.truth);
  }
}

format::Stanza stanza_of(std::uint8_t authority, const std::string& text,
                         const std::vector<std::uint64_t>& revoked = {},
                         std::optional<policy::Day> date = {}, std::uint64_t revision = 1) {
  format::Clause clause{{authority}, "", revision, {tree_of(text), {}, date}};
  for (const std::uint64_t serial : revoked) clause.access.revoked.insert(serial);
  return {"", "", {clause}};
}

std::string change_between(const std::vector<format::Stanza>& before,
                           const std::vector<format::Stanza>& after) {
  const format::AccessChange change = compare_access(before, after);
  const bool is_no_wider = change.maybe_wider.empty() && change.added.empty() && !change.readmits();
  std::string words = change.same ? "same" : is_no_wider ? "no wider" : "wider";
  if (!change.maybe_wider.empty()) words += ", policy";
  if (!change.added.empty()) words += ", added";
  if (!change.dropped.empty()) words += ", dropped";
  if (!change.unrevoked.empty()) words += ", serial " + to_string(change.unrevoked);
  if (change.expiry_undone) words += ", expiry";
  return words;
}

TEST_CASE("the comparison of access goes by all the stanzas") {
  const format::Stanza a = stanza_of(1, "a"), b = stanza_of(1, "b"), other = stanza_of(2, "a");
  CHECK(change_between({a, other}, {other, a}) == "same");
  CHECK(change_between({a, b}, {stanza_of(1, "a or b")}) == "no wider");
  CHECK(change_between({a}, {stanza_of(1, "a and b")}) == "no wider");
  CHECK(change_between({a}, {a, b}) == "wider, policy");
  CHECK(change_between({a, stanza_of(2, "b")}, {b, other}) == "wider, policy");
  CHECK(change_between({a}, {a, other}) == "wider, added");
  CHECK(change_between({a, other}, {a}) == "no wider, dropped");
  format::Stanza unknown;
  unknown.unknown_authority = other.clauses[0].authority;
  CHECK(change_between({a, unknown}, {a}) == "no wider, dropped");
}

TEST_CASE("the comparison of access goes by serials and dates, and not by revisions") {
  const format::Stanza old = stanza_of(1, "a", {3, 4}, 100, 5);
  CHECK(change_between({old}, {stanza_of(1, "a", {3, 4}, 100, 2)}) == "same");
  CHECK(change_between({old}, {stanza_of(1, "a", {3, 4, 7}, 101, 2)}) == "no wider");
  CHECK(change_between({old}, {stanza_of(1, "a", {4, 7}, 100, 9)}) == "wider, serial 3");
  CHECK(change_between({old}, {stanza_of(1, "a", {3, 4}, 99, 9)}) == "wider, expiry");
  CHECK(change_between({old}, {stanza_of(1, "a", {3, 4}, {}, 9)}) == "wider, expiry");
  CHECK(change_between({old}, {old, stanza_of(1, "a")}) == "wider, serial 3..4, expiry");
}

// Each clause is given as its authority's number, and its policy.
format::Stanza joint_stanza(const std::map<std::uint8_t, std::string>& policies,
                            const std::vector<std::uint64_t>& revoked = {}) {
  format::Stanza stanza;
  for (const auto& [authority, text] : policies) {
    stanza.clauses.push_back(stanza_of(authority, text, revoked).clauses[0]);
    stanza.clauses.back().label = "l" + std::to_string(authority);
  }
  return stanza;
}

TEST_CASE("the comparison of access takes joint clauses together") {
  const format::Stanza both = joint_stanza({{1, "a"}, {2, "b"}}), alone = joint_stanza({{1, "a"}});
  CHECK(change_between({both}, {both}) == "same");
  CHECK(change_between({both}, {alone}) == "wider, policy");
  CHECK(change_between({both}, {alone, joint_stanza({{2, "b"}})}) == "wider, policy");
  CHECK(change_between({alone}, {both}) == "no wider");
  CHECK(change_between({both}, {joint_stanza({{1, "b"}, {2, "a"}})}) == "wider, policy");
  CHECK(change_between({both}, {joint_stanza({{1, "a and c"}, {2, "b"}})}) == "no wider");
  CHECK(change_between({both}, {joint_stanza({{1, "a"}, {3, "b"}})}) ==
        "wider, policy, added, dropped");
  CHECK(change_between({both}, {both, joint_stanza({{3, "b"}})}) == "wider, added");
  CHECK(change_between({both, joint_stanza({{3, "b"}})}, {both}) == "no wider, dropped");
  const format::Stanza crossed = joint_stanza({{1, "c"}, {2, "d"}});
  CHECK(change_between({both, crossed}, {joint_stanza({{1, "a"}, {2, "d"}}),
                                         joint_stanza({{1, "c"}, {2, "b"}})}) == "wider, policy");
  CHECK(change_between({joint_stanza({{1, "a"}, {2, "b"}}, {7})}, {both}) == "wider, serial 7");
}

TEST_CASE("the comparison of access takes a negation for a condition of its own") {
  CHECK(change_between({stanza_of(1, "a and not b")}, {stanza_of(1, "a")}) == "wider, policy");
  CHECK(change_between({stanza_of(1, "a")}, {stanza_of(1, "a and not b")}) == "no wider");
  CHECK(change_between({stanza_of(1, "not b")}, {stanza_of(1, "b")}) == "wider, policy");
  // A key may have both sites.
  CHECK(change_between({stanza_of(1, "site != oslo")}, {stanza_of(1, "site = bergen")}) ==
        "wider, policy");
}

}  // namespace
}  // namespace cpabe::testing
