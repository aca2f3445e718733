// A threshold's shares, against Horner's rule done plainly.
#include "engine/pairing/registry.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

TEST_CASE("a polynomial has the right value at each point, with the largest coefficients too") {
  for (const CurveInfo& curve : all_curves()) {
    const ScalarField& field = curve.engine().scalars();
    const Scalar largest = field.from_integer_vartime(-1);
    for (const std::size_t length : {1, 2, 3, 4, 5, 9}) {
      Scalars coefficients(length, largest);
      if (length % 2 != 0) coefficients[length / 2] = field.from_integer_vartime(12345);
      const Scalars values = field.evaluate(coefficients, 20'000);
      for (const std::int64_t x : {1, 2, 255, 256, 19'999, 20'000}) {
        Scalar expected = field.from_integer_vartime(0);
        for (std::size_t j = length; j-- > 0;) {
          expected =
              field.add(field.multiply(expected, field.from_integer_vartime(x)), coefficients[j]);
        }
        CHECK(values[x - 1].limbs == expected.limbs);
      }
    }
  }
}

}  // namespace
}  // namespace cpabe::testing
