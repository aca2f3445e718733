#include "abe/pairing_product.hpp"

namespace cpabe::abe {

void PairingProduct::add(GroupName key_group, const Elements& from_key,
                         const Elements& from_capsule) {
  const bool key_first = key_group == GroupName::g1;
  if (!key_first) unchecked_.append(from_capsule);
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
  unchecked_.append(fixed);
  pairs_.fixed_p.append(fixed);
  add(key.group_name(), key.pick(variable_indices, valid_), variable);
}

void PairingProduct::add(Strip& key, const Elements& from_capsule) {
  add(key, std::array<std::size_t, 1>{0}, from_capsule);
}

// A row's weight can multiply either argument of its pairing. It goes on the one in G1, where that
// is cheaper, except where rows share a pairing and their elements must be weighted and summed.
void PairingProduct::add_rows(const Recombination& recombination, Strip& key,
                              const Elements& of_rows) {
  const bool key_in_g1 = key.group_name() == GroupName::g1;
  const Recombination::Classes& classes = recombination.by_part();
  std::vector<std::size_t> lone_parts, lone_positions, other_parts, other_positions;
  for (std::size_t i = 0; i < classes.names.size(); ++i) {
    const std::vector<std::size_t>& positions = classes.positions[i];
    if (key_in_g1 && positions.size() == 1) {
      lone_parts.push_back(classes.names[i]);
      lone_positions.push_back(positions[0]);
    } else {
      other_parts.insert(other_parts.end(), positions.size(), classes.names[i]);
      other_positions.insert(other_positions.end(), positions.begin(), positions.end());
    }
  }
  add(key.group_name(),
      recombination.weigh(key.group(), key.pick(lone_parts, valid_), lone_positions),
      of_rows.pick(lone_positions));

  const Group& group = key_in_g1 ? engine_.g2() : engine_.g1();
  const Recombination::Classes others(other_parts);
  const Elements weighed =
      recombination.weigh(group, of_rows.pick(other_positions), other_positions);
  add(key, others.names, others.sums(group, weighed));
}

Elements PairingProduct::evaluate(Choice& valid) const {
  valid &= valid_ & engine_.g1().are_generators(unchecked_);
  return engine_.pair(pairs_, valid);
}

Elements PairingProduct::evaluate_each(std::span<PairingProduct> products,
                                       std::span<Choice> valid) {
  if (products.empty()) return {};
  const Engine& engine = products[0].engine_;
  Elements unchecked;
  for (const PairingProduct& product : products) unchecked.append(product.unchecked_);
  SecretVector<Choice> in_g1(unchecked.size(), Choice::yes());
  engine.g1().check_each(unchecked, in_g1);

  std::vector<Pairs> pairs;
  for (std::size_t i = 0, next = 0; i < products.size(); ++i) {
    valid[i] &= products[i].valid_;
    for (std::size_t j = 0; j < products[i].unchecked_.size(); ++j) valid[i] &= in_g1[next++];
    pairs.push_back(std::move(products[i].pairs_));
  }
  return engine.pair_each(pairs, valid);
}

}  // namespace cpabe::abe
