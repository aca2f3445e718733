// Bases that a run multiplies again and again. Which table they get depends only on how often they
// have been used, which is public.
#pragma once

#include <string>
#include <unordered_map>

#include "abe/material.hpp"

namespace cpabe::abe {

class Base {
 public:
  Base(const Group& group, Elements base) : group_(&group), base_(std::move(base)) {}
  // From a strip of one, which has been checked.
  explicit Base(Strip& strip);

  std::size_t size_in_bytes() const {
    return base_.size_in_bytes() + table_.entries.size_in_bytes();
  }

  bool has_table() const { return table_.entries.size() != 0; }
  const Elements& element() const { return base_; }

  // Counts the effort of uses that are to come, as Group::effort measures it, and builds a larger
  // table whenever that has grown fourfold.
  void expect(double effort);

  // Counts these uses, and makes them.
  Elements multiply(std::span<const Scalar> scalars);
  // For uses that are already counted.
  Elements multiply_expected(std::span<const Scalar> scalars) const;

 private:
  const Group* group_;
  Elements base_;
  Table table_;
  double effort_ = 0, planned_ = 0;
};

// H(label), hashed once for each run.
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

  // Hashes the labels that are new.
  std::vector<Uses> look_up(std::span<const std::string> labels);
  void expect(Base& base, double effort);

  const SourceGroup& group_;
  std::string domain_;
  std::unordered_map<std::string, Base> bases_;
  std::size_t size_in_bytes_ = 0;
};

}  // namespace cpabe::abe
