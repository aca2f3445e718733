// Bases that are multiplied many times, with precomputed tables. The size of a table depends only
// on how often its base has been used, which is public.
#pragma once

#include <string>
#include <unordered_map>

#include "abe/material.hpp"

namespace cpabe::abe {

class Base {
 public:
  Base(const Group& group, Elements base) : group_(&group), base_(std::move(base)) {}
  // The strip must hold one element, and a malformed one gives meaningless products.
  explicit Base(Strip& strip);

  std::size_t size_in_bytes() const {
    return base_.size_in_bytes() + table_.entries.size_in_bytes();
  }

  bool has_table() const { return table_.entries.size() != 0; }
  const Elements& element() const { return base_; }

  // Announces future multiplications, by their cost as Group::effort gives it. A larger table is
  // built each time the total has grown fourfold.
  void expect(double effort);

  // Counts these multiplications as `expect` does, and then performs them.
  Elements multiply(std::span<const Scalar> scalars);
  // Performs multiplications that were already announced with `expect`.
  Elements multiply_expected(std::span<const Scalar> scalars) const;

 private:
  const Group* group_;
  Elements base_;
  Table table_;
  double effort_ = 0, planned_ = 0;
};

// A cache of the points H(label), each a Base.
class HashedBases {
 public:
  HashedBases(const SourceGroup& group, std::string domain)
      : group_(group), domain_(std::move(domain)) {}

  void expect(std::span<const std::string> labels, std::size_t uses_of_each);

  // [scalars[i]] H(labels[i]).
  Elements multiply(std::span<const std::string> labels, std::span<const Scalar> scalars);

 private:
  struct Uses {
    Base* base;
    std::vector<std::size_t> positions;
  };

  // Groups the labels' positions by label, and hashes those that are not in the cache.
  std::vector<Uses> look_up(std::span<const std::string> labels);
  void expect(Base& base, double effort);

  const SourceGroup& group_;
  std::string domain_;
  std::unordered_map<std::string, Base> bases_;
  std::size_t size_in_bytes_ = 0;
};

}  // namespace cpabe::abe
