#include "abe/bases.hpp"

namespace cpabe::abe {

Base::Base(Strip& strip) : group_(&strip.group()) {
  Choice checked = Choice::yes();
  base_ = strip.all(checked);
}

void Base::expect(std::size_t uses) {
  uses_ += uses;
  if (uses_ < 2 || uses_ < 4 * planned_) return;
  planned_ = uses_;
  table_ = group_->tabulate(base_, planned_);
}

Elements Base::multiply(std::span<const Scalar> scalars) {
  expect(scalars.size());
  return multiply_expected(scalars);
}

Elements Base::multiply_expected(std::span<const Scalar> scalars) const {
  if (table_.entries.size() != 0) return group_->multiply(table_, scalars);
  return group_->multiply(base_.repeated(scalars.size()), scalars);
}

void HashedBases::expect(std::span<const std::string> labels, std::size_t uses_of_each) {
  // A long run meets ever new labels, such as serials. Starting afresh bounds its memory, and the
  // common labels soon earn their tables back.
  constexpr std::size_t budget = std::size_t{24} << 20;
  if (size_in_bytes_ > budget) {
    bases_.clear();
    size_in_bytes_ = 0;
  }

  std::unordered_map<std::string_view, std::size_t> uses;
  std::vector<std::string> unknown;
  for (const std::string& label : labels) {
    const auto [entry, first] = uses.try_emplace(label, 0);
    entry->second += uses_of_each;
    if (first && !bases_.contains(label)) unknown.push_back(label);
  }
  const Elements points = group_.hash(unknown, domain_);
  for (std::size_t i = 0; i < unknown.size(); ++i) {
    const Base& base = bases_.try_emplace(unknown[i], group_, points.at(i)).first->second;
    size_in_bytes_ += unknown[i].size() + sizeof base + base.size_in_bytes();
  }
  for (const auto& [label, count] : uses) {
    Base& base = bases_.at(std::string(label));
    size_in_bytes_ -= base.size_in_bytes();
    base.expect(count);
    size_in_bytes_ += base.size_in_bytes();
  }
}

Elements HashedBases::multiply(std::span<const std::string> labels,
                               std::span<const Scalar> scalars) {
  expect(labels, 1);
  Elements products;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    products.append(bases_.at(labels[i]).multiply_expected(scalars.subspan(i, 1)));
  }
  return products;
}

}  // namespace cpabe::abe
