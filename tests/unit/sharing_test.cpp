// Random policies against a naive evaluator: the parser, the number trees and the matrix.
#include <functional>
#include <set>

#include "engine/pairing/registry.hpp"
#include "policy/explain.hpp"
#include "policy/weights.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

using policy::Kind;
using Row = std::vector<std::int64_t>;

constexpr std::int64_t prime = (std::int64_t{1} << 31) - 1;
constexpr std::uint64_t largest = std::numeric_limits<std::uint64_t>::max();

struct Key {
  unsigned flags = 0;  // bit i is the i-th letter
  std::vector<std::uint64_t> numbers = {};

  std::vector<policy::Attribute> attributes() const {
    std::vector<policy::Attribute> all;
    for (char i = 0; i < 8; ++i) {
      if ((flags >> i & 1) != 0) all.push_back({std::string(1, static_cast<char>('a' + i))});
    }
    for (const std::uint64_t number : numbers) all.push_back({"n", {Kind::number, {}, number}});
    return all;
  }
};

// Its meaning is built beside its text, and owes nothing to the parser.
struct Formula {
  std::string text;
  std::function<bool(const Key&)> holds;
};

std::vector<std::uint64_t> edge_numbers() {
  std::set<std::uint64_t> edges{largest - 1, largest};
  for (unsigned bit = 0; bit < 64; ++bit) {
    for (const int offset : {-1, 0, 1}) edges.insert((std::uint64_t{1} << bit) + offset);
  }
  return {edges.begin(), edges.end()};
}

Formula comparison(Dice& dice, const std::vector<std::uint64_t>& pool) {
  const std::uint64_t bound = dice.one_of(pool), other = std::max(bound, dice.one_of(pool));
  const std::string n = std::to_string(bound);
  std::vector<std::pair<std::string, std::function<bool(std::uint64_t)>>> forms = {
      {"n >= " + n, [=](std::uint64_t v) { return v >= bound; }},
      {n + ">=N", [=](std::uint64_t v) { return v <= bound; }},
      {"n:" + n, [=](std::uint64_t v) { return v == bound; }},
      {"n != " + n, [=](std::uint64_t v) { return v != bound; }},
      {"n in " + n + ".." + std::to_string(other),
       [=](std::uint64_t v) { return bound <= v && v <= other; }}};
  if (bound > 0) forms.emplace_back("n<" + n, [=](std::uint64_t v) { return v < bound; });
  if (bound < largest) forms.emplace_back(n + " < n", [=](std::uint64_t v) { return v > bound; });
  const auto form = dice.one_of(forms);
  return {form.first, [form](const Key& key) {
            return std::any_of(key.numbers.begin(), key.numbers.end(), form.second);
          }};
}

Formula random_formula(Dice& dice, unsigned depth, const std::vector<std::uint64_t>& pool) {
  if (depth == 0 || dice.below(5) == 0) {
    if (!pool.empty() && dice.below(2) == 0) return comparison(dice, pool);
    const std::size_t letter = dice.below(6);
    return {std::string(1, static_cast<char>((dice.below(2) == 0 ? 'a' : 'A') + letter)),
            [letter](const Key& key) { return (key.flags >> letter & 1) != 0; }};
  }
  const std::size_t count = 2 + dice.below(3), form = dice.below(3);
  const std::size_t needed = form == 0 ? count : form == 1 ? 1 : 1 + dice.below(count);
  const std::vector<std::vector<std::string>> joints = {
      {" and ", "&", " && "}, {" OR ", "|", "\n||"}, {", ", ","}};
  std::vector<Formula> children;
  std::string text = form == 2 ? std::to_string(needed) + " of (" : "(";
  for (std::size_t i = 0; i < count; ++i) {
    children.push_back(random_formula(dice, depth - 1, pool));
    text += (i == 0 ? "" : dice.one_of(joints[form])) + children.back().text;
  }
  return {text + ")", [=](const Key& key) {
            std::size_t met = 0;
            for (const Formula& child : children) met += child.holds(key) ? 1 : 0;
            return met >= needed;
          }};
}

std::vector<Row> dense(const policy::Lsss& lsss) {
  std::vector<Row> matrix(lsss.rows(), Row(lsss.columns()));
  lsss.for_each_row([&](std::size_t row, std::span<const policy::MatrixEntry> entries) {
    for (const auto& [column, base, power] : entries) {
      matrix[row][column] = 1;
      for (std::size_t i = 0; i < power; ++i) matrix[row][column] *= base;
    }
  });
  return matrix;
}

// Whether (1, 0, ..., 0) is a combination of the rows, by elimination modulo a prime.
bool spans_target(std::vector<Row> rows, std::size_t columns) {
  for (std::size_t column = 1; column < columns; ++column) {
    const auto found =
        std::find_if(rows.begin(), rows.end(), [&](const Row& row) { return row[column] != 0; });
    if (found == rows.end()) continue;
    const Row pivot = *found;
    for (Row& row : rows) {
      const std::int64_t factor = row[column];
      for (std::size_t i = 0; i < columns; ++i) {
        row[i] = (row[i] * pivot[column] - pivot[i] * factor) % prime;
      }
    }
  }
  return std::any_of(rows.begin(), rows.end(), [](const Row& row) { return row[0] != 0; });
}

std::function<bool(std::size_t)> rows_held(const policy::Lsss& lsss,
                                           const std::vector<policy::Attribute>& attributes) {
  const auto labels = policy::Credentials{attributes}.labels();
  return [&lsss, held = std::set(labels.begin(), labels.end())](std::size_t row) {
    return held.contains(lsss.labels()[row]);
  };
}

void check_against_naive(const Formula& formula, const std::vector<Key>& keys) {
  INFO(formula.text);
  const policy::Node tree = tree_of(formula.text);
  REQUIRE(tree_of(to_string(tree)) == tree);
  const policy::Lsss lsss(tree);
  const std::vector<Row> matrix = dense(lsss);
  for (const Key& key : keys) {
    const auto is_held = rows_held(lsss, key.attributes());
    std::vector<Row> held;
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      if (is_held(row)) held.push_back(matrix[row]);
    }
    const bool expected = formula.holds(key);
    REQUIRE(spans_target(held, lsss.columns()) == expected);
    REQUIRE(lsss.select(is_held).has_value() == expected);
    REQUIRE(policy::Holdings(key.attributes()).satisfies(tree) == expected);
  }
}

TEST_CASE("for every subset, the rows span the target exactly when it satisfies the policy") {
  Dice dice(1);
  std::vector<Key> subsets;
  for (unsigned flags = 0; flags < 64; ++flags) subsets.push_back({flags});
  for (int i = 0; i < 400; ++i) check_against_naive(random_formula(dice, 3, {}), subsets);
}

TEST_CASE("so too with comparisons at the edges, and keys with several values") {
  Dice dice(2);
  const std::vector<std::uint64_t> edges = edge_numbers();
  for (int i = 0; i < 600; ++i) {
    const std::uint64_t centre = dice.one_of(edges);
    const std::vector<std::uint64_t> pool{
        0, centre - 1, centre, centre + 1, dice.one_of(edges), dice.any(), largest};
    std::vector<Key> keys(12);
    for (Key& key : keys) {
      key.flags = static_cast<unsigned>(dice.below(64));
      for (std::size_t count = dice.below(3); count > 0; --count) {
        key.numbers.push_back(dice.one_of(pool));
      }
    }
    check_against_naive(random_formula(dice, 2, pool), keys);
  }
}

void check_covers(Kind kind, const std::vector<std::uint64_t>& edges) {
  for (const std::uint64_t low : edges) {
    for (const std::uint64_t high : edges) {
      if (low > high) continue;
      const auto nodes = policy::cover(kind, {low, high});
      bool tiles = nodes.front().values.low == low && nodes.back().values.high == high,
           maximal = true;
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        tiles = tiles && (i == 0 || nodes[i].values.low == nodes[i - 1].values.high + 1);
        if (nodes[i].depth == 0) continue;
        const policy::Range parent =
            policy::path_to(kind, nodes[i].values.low)[nodes[i].depth - 1].values;
        maximal = maximal && (parent.low < low || parent.high > high);
      }
      REQUIRE((tiles && maximal));
      for (const std::uint64_t value : {low - 1, low, high, high + 1}) {
        if (value > policy::largest_value(kind)) continue;
        std::ptrdiff_t shared = 0;
        for (const policy::Subtree& node : policy::path_to(kind, value)) {
          shared += std::count(nodes.begin(), nodes.end(), node);
        }
        REQUIRE(shared == (low <= value && value <= high ? 1 : 0));
      }
    }
  }
}

TEST_CASE("a cover takes the largest nodes, and meets a value's path once or never") {
  check_covers(Kind::number, edge_numbers());
  std::vector<std::uint64_t> days = edge_numbers();
  std::erase_if(days, [](std::uint64_t day) { return day > policy::last_day; });
  for (const char* date : {"1900-02-28", "1900-03-01", "2000-02-29", "2024-02-29", "2024-03-01",
                           "2199-12-30", "2199-12-31"}) {
    days.push_back(policy::parse_date(date).value());
  }
  check_covers(Kind::date, days);
}

TEST_CASE("every day of the three centuries has its number") {
  policy::Day day = 0;
  for (int year = 1900; year <= 2199; ++year) {
    const int leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 1 : 0;
    const std::array lengths = {31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    for (int month = 1; month <= 12; ++month) {
      for (int i = 1; i <= lengths[month - 1]; ++i, ++day) {
        REQUIRE(policy::parse_date(std::to_string(i) + "." + std::to_string(month) + "." +
                                   std::to_string(year)) == day);
        REQUIRE(policy::parse_stored_date(policy::format_date(day)) == day);
      }
    }
  }
  CHECK(day == policy::last_day + 1);
}

TEST_CASE("the trees have the stated sizes, and no name imitates a node") {
  CHECK(policy::Lsss(tree_of("level >= 5")).rows() == 7);
  CHECK(policy::Lsss(tree_of("level >= 0")).rows() == 1);
  CHECK(policy::path_to(Kind::number, 7).size() == 10);
  CHECK(policy::path_to(Kind::date, 0).size() == 18);
  const std::string node = policy::Lsss(tree_of("n = 7")).labels()[0];
  CHECK(policy::label_of(Kind::text, "n", node.substr(6)).substr(1) == node.substr(1));
  CHECK(policy::label_of(Kind::text, "n", node.substr(6)) != node);
  CHECK(policy::label_of(Kind::text, "ab", "c") != policy::label_of(Kind::text, "a", "bc"));
}

TEST_CASE("the matrix of Zavattoni's Example 1") {
  CHECK(dense(policy::Lsss(tree_of("1 of (A, B, 2 of (1 of (C, D), E))"))) ==
        std::vector<Row>{{1, 0}, {1, 0}, {1, 1}, {1, 1}, {1, 2}});
}

TEST_CASE("the cheapest rows are chosen") {
  const policy::Lsss lsss(tree_of("2 of (a and b and c, d, e and f, n >= 5)"));
  const auto selection = lsss.select(rows_held(lsss, Key{63, {6}}.attributes()));
  CHECK(selection.value().rows() == std::vector<std::size_t>{3, 7});
}

void check_recombination(const ScalarField& field, const std::string& text,
                         const std::vector<policy::Attribute>& held, Dice& dice) {
  INFO(text);
  const policy::Lsss lsss(tree_of(text));
  Scalars column;
  while (column.size() < lsss.columns()) {
    column.push_back(
        field.invert(field.from_integer_vartime(static_cast<std::int64_t>(dice.any()))));
  }
  const Scalars shares = lsss.shares(field, column);
  lsss.for_each_row([&](std::size_t row, std::span<const policy::MatrixEntry> entries) {
    Scalar sum;
    for (const auto& [index, base, power] : entries) {
      Scalar term = column[index];
      for (std::size_t i = 0; i < power; ++i) {
        term = field.multiply(term, field.from_integer_vartime(base));
      }
      sum = field.add(sum, term);
    }
    REQUIRE(sum.limbs == shares[row].limbs);
  });

  const auto selection = lsss.select(rows_held(lsss, held));
  if (!selection) return;
  const Scalars weights = policy::field_weights(field, *selection);
  const auto fractions = policy::short_weights(*selection);
  Scalar secret;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    secret = field.add(secret, field.multiply(weights[i], shares[selection->rows()[i]]));
    if (!fractions) continue;
    REQUIRE(field.multiply(weights[i], field.from_integer_vartime(fractions->denominator)).limbs ==
            field.from_integer_vartime(fractions->numerators[i]).limbs);
  }
  REQUIRE(secret.limbs == column[0].limbs);
}

TEST_CASE("shares are the matrix times a column, and the weights recombine them") {
  Dice dice(3);
  for (const CurveInfo& curve : all_curves()) {
    const ScalarField& field = curve.engine().scalars();
    for (int i = 0; i < 200; ++i) {
      check_recombination(field, random_formula(dice, 3, {}).text,
                          Key{static_cast<unsigned>(dice.below(64))}.attributes(), dice);
    }
    // Across the size at which the weights stop fitting 64 bits.
    for (std::size_t needed = 5; needed <= 75; needed += 7) {
      std::string text = std::to_string(needed) + " of (b";
      for (std::size_t i = 0; i < needed; ++i) text += dice.below(3) == 0 ? ", b, a" : ", a";
      check_recombination(field, text + ")", Key{1}.attributes(), dice);
    }
  }
}

TEST_CASE("a set of ranges agrees with a set of numbers") {
  Dice dice(4);
  policy::RangeSet ranges;
  std::set<std::uint64_t> numbers;
  for (int step = 0; step < 2'000; ++step) {
    const std::uint64_t low = dice.below(60), high = low + dice.below(4);
    policy::RangeSet change;
    change.insert({low, high});
    const bool adding = dice.below(2) == 0;
    if (adding) ranges.insert(change);
    if (!adding) ranges = ranges.without(change);
    for (std::uint64_t n = low; n <= high; ++n) {
      adding ? void(numbers.insert(n)) : void(numbers.erase(n));
    }

    policy::RangeSet rebuilt;
    for (const std::uint64_t n : numbers) rebuilt.insert(n);
    REQUIRE(ranges == rebuilt);
    REQUIRE(ranges.count() == numbers.size());
    const std::uint64_t probe = dice.below(64);
    REQUIRE(ranges.complement().contains(probe) != numbers.contains(probe));
  }
}

}  // namespace
}  // namespace cpabe::testing
