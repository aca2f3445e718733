#include "policy/weights.hpp"

#include <limits>
#include <numeric>

namespace cpabe::policy {
namespace {

bool multiply(std::int64_t& product, std::int64_t factor) {
  return !__builtin_mul_overflow(product, factor, &product) &&
         product != std::numeric_limits<std::int64_t>::min();
}

// In lowest terms, with a positive denominator.
struct Fraction {
  std::int64_t numerator = 1, denominator = 1;

  // False on overflow.
  bool scale(std::int64_t top, std::int64_t bottom) {
    const std::int64_t common = bottom < 0 ? -std::gcd(top, bottom) : std::gcd(top, bottom);
    top /= common;
    bottom /= common;
    const std::int64_t first = std::gcd(numerator, bottom), second = std::gcd(top, denominator);
    numerator /= first;
    denominator /= second;
    return multiply(numerator, top / second) && multiply(denominator, bottom / first);
  }
};

bool append_fractions(const Selection& selection, Fraction weight, std::vector<Fraction>& all) {
  if (selection.gate == Gate::none) all.push_back(weight);
  for (std::size_t i = 0; i < selection.children.size(); ++i) {
    Fraction scaled = weight;
    if (selection.gate == Gate::threshold) {
      const std::int64_t x = selection.points[i];
      for (const std::int64_t y : selection.points) {
        if (y != x && !scaled.scale(y, y - x)) return false;
      }
    }
    if (!append_fractions(selection.children[i], scaled, all)) return false;
  }
  return true;
}

}  // namespace

std::optional<ShortWeights> short_weights(const Selection& selection) {
  std::vector<Fraction> fractions;
  if (!append_fractions(selection, {}, fractions)) return std::nullopt;
  ShortWeights weights;
  for (const Fraction& fraction : fractions) {
    const std::int64_t common = std::gcd(weights.denominator, fraction.denominator);
    if (!multiply(weights.denominator, fraction.denominator / common)) return std::nullopt;
  }
  for (Fraction& fraction : fractions) {
    if (!multiply(fraction.numerator, weights.denominator / fraction.denominator)) {
      return std::nullopt;
    }
    weights.numerators.push_back(fraction.numerator);
  }
  return weights;
}

}  // namespace cpabe::policy
