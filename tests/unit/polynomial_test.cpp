// A threshold's shares, against Horner's rule done plainly.
#include "abe/coins.hpp"
#include "engine/pairing/registry.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

Scalar value_at(const ScalarField& field, const Scalars& coefficients, std::size_t x) {
  const Scalar point = field.from_integer_vartime(static_cast<std::int64_t>(x));
  Scalar value = field.from_integer_vartime(0);
  for (std::size_t j = coefficients.size(); j-- > 0;) {
    value = field.add(field.multiply(value, point), coefficients[j]);
  }
  return value;
}

TEST_CASE("a polynomial has the right value at each point, with the largest coefficients too") {
  for (const CurveInfo& curve : all_curves()) {
    const ScalarField& field = curve.engine().scalars();
    const Scalar largest = field.from_integer_vartime(-1);
    for (const std::size_t length : {1, 2, 3, 4, 5, 9}) {
      Scalars coefficients(length, largest);
      if (length % 2 != 0) coefficients[length / 2] = field.from_integer_vartime(12345);
      const Scalars values = field.evaluate(coefficients, 20'000);
      for (const std::size_t x : {1, 2, 255, 256, 19'999, 20'000}) {
        CHECK(values[x - 1].limbs == value_at(field, coefficients, x).limbs);
      }
    }
  }
}

TEST_CASE("a long polynomial has the right values, and they give its first coefficient back") {
  using Sizes = std::pair<std::size_t, std::size_t>;
  const auto [length, count] =
      GENERATE(Sizes{2049, 2049}, Sizes{2400, 4097}, Sizes{4096, 4096}, Sizes{2100, 20'000});
  for (const CurveInfo& curve : all_curves().first(std::min<std::size_t>(2, all_curves().size()))) {
    const ScalarField& field = curve.engine().scalars();
    const Scalars coefficients = abe::Coins::fresh(curve.engine()).draw("any", length);
    const Scalars values = field.evaluate(coefficients, count);
    REQUIRE(values.size() == count);
    for (const std::size_t x : {std::size_t{1}, length - 1, length, count}) {
      CHECK(values[x - 1].limbs == value_at(field, coefficients, x).limbs);
    }
    // With no gap, with fewer gaps than points, or with more.
    std::vector<std::uint32_t> points;
    for (std::size_t i = 1; i <= length; ++i) points.push_back(i * count / length);
    const Scalars weights = field.lagrange_vartime(points);
    Scalar sum = field.from_integer_vartime(0);
    for (std::size_t i = 0; i < length; ++i) {
      sum = field.add(sum, field.multiply(weights[i], values[points[i] - 1]));
    }
    CHECK(sum.limbs == coefficients[0].limbs);
  }
}

}  // namespace
}  // namespace cpabe::testing
