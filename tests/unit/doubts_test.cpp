#include "policy/doubts.hpp"

#include <array>

#include "policy/explain.hpp"
#include "policy/limits.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

using policy::Kind;
using policy::Node;

// Stored forms that the language could take for something else.
std::string awkward_text(Dice& dice, policy::Case letter_case) {
  constexpr std::array pieces = {"legal",
                                 "Audit",
                                 "R",
                                 "3",
                                 "007",
                                 ".",
                                 ".5",
                                 "-",
                                 "..",
                                 ",",
                                 ";",
                                 "|",
                                 "&",
                                 " and ",
                                 " or ",
                                 "not",
                                 "again",
                                 "(",
                                 ")",
                                 "text(",
                                 "#",
                                 "#N/A",
                                 " ",
                                 "\"",
                                 "'",
                                 "\u201c",
                                 "\\",
                                 ":",
                                 "=",
                                 "*",
                                 "today",
                                 "1-Mar-",
                                 "2027",
                                 "\uff29",
                                 "\uff54",
                                 "\uff14",
                                 "\u90e8",
                                 "e+",
                                 "/",
                                 "in",
                                 "system.collections."};
  std::string text = dice.one_of(pieces);
  while (dice.below(2) == 0) text += dice.one_of(pieces);
  text = policy::normalise(text, letter_case);
  return text.empty() ? "x" : text;
}

policy::Attribute awkward_attribute(Dice& dice, policy::Case letter_case) {
  std::string name = awkward_text(dice, letter_case);
  if (name.find_first_of(":=") != name.npos || policy::reads_as_quantity(name)) name = "n";
  if (dice.below(2) == 0) return {name};
  if (dice.below(5) == 0) return {name, {Kind::number, {}, dice.below(1000)}};
  return {name, {Kind::text, awkward_text(dice, letter_case)}};
}

Node awkward_tree(Dice& dice, policy::Case letter_case, std::size_t depth) {
  if (depth == 0 || dice.below(3) == 0) {
    const policy::Attribute attribute = awkward_attribute(dice, letter_case);
    return Node::of(dice.below(5) == 0 ? policy::Leaf::negation_of(attribute)
                                       : policy::Leaf::of(attribute));
  }
  const auto gate =
      dice.one_of(std::array{policy::Gate::all, policy::Gate::any, policy::Gate::threshold});
  std::vector<Node> children;
  for (std::size_t count = 2 + dice.below(3); count > 0; --count) {
    Node child = !children.empty() && dice.below(5) == 0
                     ? dice.one_of(children)
                     : awkward_tree(dice, letter_case, depth - 1);
    if (gate == policy::Gate::threshold) {
      children.push_back(std::move(child));
    } else {
      join(children, std::move(child), gate);
    }
  }
  if (gate == policy::Gate::all) return Node::all_of(std::move(children));
  if (gate == policy::Gate::any) return Node::any_of(std::move(children));
  const std::size_t needed = 1 + dice.below(children.size());
  return {gate, needed, std::move(children)};
}

void check_reads_back(const Node& tree, const policy::Reading& reading) {
  const std::string printed = to_string(tree);
  INFO(printed);
  const policy::Parsed parsed = policy::parse(printed, reading);
  REQUIRE(parsed.tree == tree);
  REQUIRE(!parsed.doubt);
}

TEST_CASE("every attribute that is printed is accepted back, in no doubt") {
  Dice dice(1);
  for (int round = 0; round < 20'000; ++round) {
    const auto letter_case = dice.one_of(std::array{policy::Case::folded, policy::Case::sensitive});
    const policy::Attribute attribute = awkward_attribute(dice, letter_case);
    const std::string printed = to_string(attribute);
    INFO(printed);
    REQUIRE(policy::parse_attribute(printed, {letter_case}) == attribute);
    REQUIRE(!doubt_about_argument(printed, attribute, false));
  }
}

TEST_CASE("every policy that is printed is accepted back, in no doubt") {
  Dice dice(2);
  for (int round = 0; round < 3'000; ++round) {
    const auto letter_case = dice.one_of(std::array{policy::Case::folded, policy::Case::sensitive});
    const Node tree = awkward_tree(dice, letter_case, 3);
    check_reads_back(tree, {letter_case});
    const policy::AuthorityLabels labels = {{"legal", letter_case}};
    check_reads_back(with_authority(tree, "legal"), {.labels = &labels});
  }
}

TEST_CASE("a policy at the limit of nesting is printed in no doubt too") {
  for (const std::size_t depth : {policy::max_nesting - 1, policy::max_nesting}) {
    std::string text = "a = b or 'c' and D = E and 'F' and g = h or 'i'";
    for (std::size_t level = 0; level < depth; ++level) text.insert(0, "1 of (x, ").append(")");
    check_reads_back(policy::parse(text, {policy::Case::sensitive}).tree,
                     {policy::Case::sensitive});
  }
}

TEST_CASE("a value that was probably meant otherwise is in doubt") {
  for (const char* text : {"dept = R&D", "n = 3..7", "n in (3-7)", "n in (1,000)", "n = 1E+03",
                           "n = 1.000.000", "d = 1-Mar-27", "d = 1.3.27", "d = 2027-03-01T10:00"}) {
    INFO(text);
    CHECK(policy::parse(text).doubt);
  }
  for (const char* text : {"a&b", "n = 1&c", "n in (1,200, 007)", "v = '3.5'", "v = text(3.5)",
                           "e = e-1", "m = may", "host = 10.0.0.1", "phone = 555-123-4567"}) {
    INFO(text);
    CHECK(!policy::parse(text).doubt);
  }
}

TEST_CASE("a denial names what is lacking in no doubt") {
  for (const std::string text : {"(dept = legal) or audit", "3 of (a, again(a), b, c)"}) {
    const std::string lacking = policy::Holdings(attributes_of({"x"})).shortfall(tree_of(text));
    INFO(lacking);
    CHECK(!policy::parse(lacking.substr(std::string_view("needs ").size())).doubt);
  }
}

TEST_CASE("the hint for a negated value does not turn its meaning round") {
  CHECK(mentions(policy::parse("n = 2-5").doubt.value().advice(), "n in 2..5"));
  CHECK(!mentions(policy::parse("n != 2-5").doubt.value().advice(), "n in 2..5"));
}

TEST_CASE("full-width letters and numbers are read as the ordinary ones") {
  CHECK(tree_of("\uff29\uff34\u90e8 and n >= \uff14\uff12 and d = '\uff32\uff06\uff24'") ==
        tree_of("it\u90e8 and n >= 42 and d = 'R&D'"));
  CHECK(tree_of("\u7b2c\uff11\u8ab2").leaf.name == "\u7b2c\uff11\u8ab2");
  CHECK(tree_of("'\\\uff29\uff34'").leaf.name == "\uff49\uff54");
}

}  // namespace
}  // namespace cpabe::testing
