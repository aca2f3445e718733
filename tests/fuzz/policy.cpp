// A policy's text, or an attribute's.
#include "base/text.hpp"
#include "format/stored_values.hpp"
#include "fuzz/fuzz.hpp"
#include "policy/classic.hpp"
#include "policy/doubts.hpp"
#include "policy/explain.hpp"
#include "policy/lsss.hpp"
#include "policy/parser.hpp"

namespace cpabe::fuzz {
namespace {

// With a key that meets every other leaf.
void compare_matrix_with_tree(const policy::Node& tree) {
  policy::Credentials key{{}, 1};
  std::size_t leaves = 0;
  for_each_leaf(tree, [&](const policy::Leaf& leaf) {
    if (++leaves % 2 == 0 || leaves > 200) return;
    key.attributes.push_back({leaf.name, {leaf.kind, leaf.text, leaf.range.high}});
  });
  const std::vector<std::string> labels = key.labels();
  const std::set<std::string> held(labels.begin(), labels.end());
  const policy::Lsss lsss(tree);
  const auto rows = lsss.select([&](std::size_t row) { return held.contains(lsss.labels()[row]); });
  const policy::Holdings holdings(key.attributes);
  promise(rows.has_value() == holdings.satisfies(tree), "the matrix admits whom the tree does");
  if (rows) return;
  const std::string reason = holdings.shortfall(tree);
  promise(!holdings.missing(tree).empty() && printable(reason) == reason, "a denial is explained");
}

}  // namespace

void fuzz_policy(ByteView input) {
  const std::string_view text = text_of(input);
  const policy::Case letter_case =
      input.size() % 2 == 0 ? policy::Case::folded : policy::Case::sensitive;
  if (letter_case == policy::Case::sensitive) policy::from_classic(text);

  policy::Attribute attribute;
  if (accepts([&] { attribute = policy::parse_attribute(text, {letter_case}); })) {
    const std::string written = to_string(attribute);
    promise(policy::parse_attribute(written, {letter_case}) == attribute,
            "an attribute reads back");
    promise(!doubt_about_argument(written, attribute, false) &&
                !policy::parse(written, {letter_case}).doubt,
            "an attribute is printed so that it is in no doubt");
    promise(
        policy::parse(written, {letter_case}).tree == policy::Node::of(policy::Leaf::of(attribute)),
        "an attribute is a policy that asks for it");
  }

  policy::Node tree;
  if (!accepts([&] { tree = policy::parse(text, {letter_case}).tree; })) return;
  const policy::Parsed again = policy::parse(to_string(tree), {letter_case});
  promise(again.tree == tree && !again.doubt, "its canonical form reads back, with no doubt");
  promise(format::read_tree(parse_json(to_line(format::to_json(tree)))) == tree,
          "its stored form reads back");
  compare_matrix_with_tree(tree);
}

}  // namespace cpabe::fuzz
