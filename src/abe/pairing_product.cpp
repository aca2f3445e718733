#include "abe/pairing_product.hpp"

namespace cpabe::abe {

void PairingProduct::add(GroupName key_group, const Elements& from_key,
                         const Elements& from_capsule) {
  const bool key_first = key_group == GroupName::g1;
  if (!key_first) valid_ &= engine_.g1().are_generators(from_capsule);
  pairs_.p.append(key_first ? from_key : from_capsule);
  pairs_.q.append(key_first ? from_capsule : from_key);
}

void PairingProduct::add(Strip& key, std::span<const std::size_t> indices,
                         const Elements& from_capsule) {
  std::vector<std::size_t> variable_indices;
  Elements variable, fixed;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (const Elements* const lines = key.lines(indices[i], valid_)) {
      pairs_.lines.push_back(lines);
      fixed.push_back(from_capsule, i);
    } else {
      variable_indices.push_back(indices[i]);
      variable.push_back(from_capsule, i);
    }
  }
  valid_ &= engine_.g1().are_generators(fixed);
  pairs_.fixed_p.append(fixed);
  add(key.group_name(), key.pick(variable_indices, valid_), variable);
}

void PairingProduct::add(Strip& key, const Elements& from_capsule) {
  add(key, std::array<std::size_t, 1>{0}, from_capsule);
}

Elements PairingProduct::evaluate(Choice& valid) const {
  valid &= valid_;
  return engine_.pair(pairs_, valid);
}

}  // namespace cpabe::abe
