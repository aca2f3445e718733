// The weights that recombine the shares of a selection's rows into the secret. A row's weight is
// the product of its Lagrange coefficients in the thresholds above it; `and` and `or` give 1.
#pragma once

#include "policy/lsss.hpp"

namespace cpabe::policy {

// Integers over a common denominator: the Delta of Scott and of Zavattoni et al.
struct ShortWeights {
  std::vector<std::int64_t> numerators;
  std::int64_t denominator = 1;  // positive
};

// Nothing if they do not fit 64 bits.
std::optional<ShortWeights> short_weights(const Selection& selection);

template <class Field>
void append_weights(const Field& field, const Selection& selection,
                    const typename Field::Element& weight, typename Field::Vector& all) {
  if (selection.gate == Gate::none) all.push_back(weight);
  if (selection.gate != Gate::threshold) {
    for (const Selection& child : selection.children) append_weights(field, child, weight, all);
    return;
  }
  const auto coefficients = field.lagrange_vartime(selection.points);
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    append_weights(field, selection.children[i], field.multiply(weight, coefficients[i]), all);
  }
}

template <class Field>
typename Field::Vector field_weights(const Field& field, const Selection& selection) {
  typename Field::Vector all;
  append_weights(field, selection, field.from_integer_vartime(1), all);
  return all;
}

}  // namespace cpabe::policy
