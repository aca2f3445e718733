#include "abe/bases.hpp"

namespace cpabe::abe {

Base::Base(Strip& strip) : group_(&strip.group()) {
  Choice checked = Choice::yes();
  base_ = strip.all(checked);
}

void Base::expect(double effort) {
  effort_ += effort;
  if (effort_ < 2 || effort_ < 4 * planned_) return;
  planned_ = effort_;
  table_ = group_->tabulate(base_, planned_);
}

Elements Base::multiply(std::span<const Scalar> scalars) {
  expect(group_->effort(scalars.size()));
  return multiply_expected(scalars);
}

Elements Base::multiply_expected(std::span<const Scalar> scalars) const {
  if (has_table()) return group_->multiply(table_, scalars);
  return group_->multiply(base_.repeated(scalars.size()), scalars);
}

std::vector<HashedBases::Uses> HashedBases::look_up(std::span<const std::string> labels) {
  // A long run keeps meeting new labels, such as serials. Clearing the cache bounds its memory, and
  // the tables of the common labels are soon rebuilt.
  constexpr std::size_t budget = std::size_t{24} << 20;
  if (size_in_bytes_ > budget) {
    bases_.clear();
    size_in_bytes_ = 0;
  }

  std::unordered_map<std::string_view, std::size_t> index_of(labels.size());
  std::vector<Uses> all;
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto [entry, first] = index_of.try_emplace(labels[i], all.size());
    if (first) {
      const auto known = bases_.find(labels[i]);
      all.push_back({known == bases_.end() ? nullptr : &known->second, {}});
      if (known == bases_.end()) unknown.push_back(labels[i]);
    }
    all[entry->second].positions.push_back(i);
  }
  const Elements points = group_.hash(unknown, domain_);
  std::size_t next = 0;
  for (Uses& uses : all) {
    if (uses.base != nullptr) continue;
    uses.base = &bases_.try_emplace(unknown[next], group_, points.at(next)).first->second;
    size_in_bytes_ += unknown[next++].size() + sizeof(Base) + uses.base->size_in_bytes();
  }
  return all;
}

void HashedBases::expect(Base& base, double effort) {
  size_in_bytes_ -= base.size_in_bytes();
  base.expect(effort);
  size_in_bytes_ += base.size_in_bytes();
}

void HashedBases::expect(std::span<const std::string> labels, std::size_t uses_of_each) {
  for (const auto& [base, positions] : look_up(labels)) {
    expect(*base, static_cast<double>(uses_of_each * positions.size()));
  }
}

// A label that has a table uses it, if that is cheaper. The others are multiplied in one batch.
Elements HashedBases::multiply(std::span<const std::string> labels,
                               std::span<const Scalar> scalars) {
  constexpr double share_with_table = 0.3;  // of the cost of a multiplication without one
  const double share_in_batch = group_.effort(labels.size()) / static_cast<double>(labels.size());
  Elements products, other_bases;
  Scalars other_scalars;
  std::vector<std::size_t> order, other_positions;
  for (const auto& [base, positions] : look_up(labels)) {
    const double effort = group_.effort(positions.size());
    const bool table_pays =
        share_with_table * effort < share_in_batch * static_cast<double>(positions.size());
    if (table_pays) expect(*base, effort);
    const bool by_table = table_pays && base->has_table();
    Scalars own;
    for (const std::size_t position : positions) {
      (by_table ? order : other_positions).push_back(position);
      (by_table ? own : other_scalars).push_back(scalars[position]);
      if (!by_table) other_bases.append(base->element());
    }
    if (by_table) products.append(base->multiply_expected(own));
  }
  products.append(group_.multiply(other_bases, other_scalars));
  order.insert(order.end(), other_positions.begin(), other_positions.end());

  std::vector<std::size_t> place(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) place[order[i]] = i;
  return products.pick(place);
}

}  // namespace cpabe::abe
