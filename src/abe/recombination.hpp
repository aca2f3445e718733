// How one key opens one capsule: which rows, with which parts of the key, and with what weights.
// All of it follows from the policy and the key's attributes, and none of it is secret.
#pragma once

#include <optional>

#include "pairing/engine.hpp"
#include "policy/weights.hpp"

namespace cpabe::abe {

class Recombination {
 public:
  // The cheapest, or nothing if the key's labels do not satisfy the policy.
  static std::optional<Recombination> find(const Engine& engine, const policy::Lsss& lsss,
                                           std::span<const std::string> key_labels);

  // `parts` has the key's part for each row of the selection.
  Recombination(const Engine& engine, const policy::Selection& selection,
                std::span<const std::size_t> parts);

  // A position is an index into these rows.
  const std::vector<std::size_t>& rows() const { return rows_; }

  // The rows of one attribute, which share one pairing.
  struct Merged {
    std::size_t part;
    std::vector<std::size_t> positions;
  };
  const std::vector<Merged>& merged() const { return merged_; }

  // Multiplies elements[i] by Delta times the weight at positions[i].
  Elements weigh(const Group& group, const Elements& elements,
                 std::span<const std::size_t> positions) const;
  // With one element for each row.
  Elements weigh(const Group& group, const Elements& elements) const;

  std::int64_t delta() const { return short_ ? short_->denominator : 1; }
  Elements divide_by_delta(const Elements& in_gt) const;

 private:
  const Engine* engine_;
  std::vector<std::size_t> rows_;
  std::vector<Merged> merged_;
  std::optional<policy::ShortWeights> short_;
  Scalars long_;
};

}  // namespace cpabe::abe
