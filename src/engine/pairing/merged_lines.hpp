// The lines of a fixed Q, multiplied together in advance, two steps at a time (Costello and
// Stebila, Latincrypt 2010). Scott names this as a further saving, at twice the storage.
//
// It trades two products by unit lines for one dense product, which measured faster only on mnt-80.
// So only `cpabe speed` uses it.
#pragma once

#include "engine/pairing/miller.hpp"

namespace cpabe {

template <class Curve>
class MergedLines {
  using Loop = Miller<Curve>;
  using Prime = typename Loop::Prime;
  using Fq = typename Loop::Fq;
  using Fk = typename Loop::Fk;
  static constexpr auto& steps = Loop::steps;

  // A function on the twist. Entry 2 i + 3 j is the coefficient of x^i y^j, with j below 2. That is
  // also the power of w that the term gets at P, or its negative on a D-type twist.
  static constexpr std::size_t highest = 9;  // of three lines
  using Function = std::array<Fq, highest + 1>;

 public:
  explicit MergedLines(const typename Loop::Lines& lines) {
    for (std::size_t first = 0; first < steps.size(); first += 2) {
      Function product = multiply({Fq::one()}, lines[first]);
      if (doubles(first + 1)) product = multiply(product, lines[first]);
      if (first + 1 < steps.size()) product = multiply(product, lines[first + 1]);
      for (std::size_t term = 0; term <= highest; ++term) {
        for (std::size_t i = 0; i < power_of_w(term) / Fk::relative_degree; ++i) {
          product[term] = times_xi(product[term]);
        }
      }
      merged_.push_back(product);
    }
  }

  // The Miller value, up to factors that the final exponentiation removes.
  Fk loop(const Affine<Prime>& p) const {
    std::array<Prime, highest + 1> monomials{Prime::one(), {}, p.x, p.y};
    for (std::size_t term = 4; term <= highest; ++term) monomials[term] = monomials[term - 2] * p.x;
    Fk f = Fk::one();
    for (std::size_t first = 0; first < steps.size(); first += 2) {
      const Function& product = merged_[first / 2];
      Fk value{};
      value[power_of_w(0) % Fk::relative_degree] = product[0];
      for (std::size_t term = 2; term <= (doubles(first + 1) ? highest : 6); ++term) {
        Fq& sum = value[power_of_w(term) % Fk::relative_degree];
        sum = sum + product[term] * monomials[term];
      }
      if (first > 0 && doubles(first)) f = square(f);
      if (first > 0 && doubles(first + 1)) f = square(f);
      f = first == 0 ? value : f * value;
    }
    return f;
  }

 private:
  static bool doubles(std::size_t step) { return step < steps.size() && steps[step].sign == 0; }

  static std::size_t power_of_w(std::size_t term) {
    return Curve::Constants::m_twist ? term : highest - term;
  }

  // By y - slope x + constant, with x^3 + a x + b in place of y^2.
  static Function multiply(const Function& f, const UnitLine<Fq>& line) {
    Function product{};
    for (std::size_t term = 0; term + 3 <= highest; ++term) {
      product[term] = product[term] + f[term] * line.constant;
      product[term + 2] = product[term + 2] - f[term] * line.slope;
      product[term + 3] = product[term + 3] + f[term];
      if (term % 2 == 0 || term == 1) continue;
      product[term - 1] = add_times<curve_a<Fq>>(product[term - 1], f[term]);
      product[term - 3] = product[term - 3] + f[term] * Curve::Constants::G2::b;
    }
    return product;
  }

  SecretVector<Function> merged_;
};

}  // namespace cpabe
