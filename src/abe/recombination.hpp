// How one key opens one capsule: which rows, with which parts of the key, and with what weights.
// All of it follows from the policy and the key's attributes, and none of it is secret.
#pragma once

#include <optional>

#include "engine/pairing/engine.hpp"
#include "policy/weights.hpp"

namespace cpabe::abe {

class Recombination {
 public:
  // Chooses the cheapest set of rows that the key can use. Returns nothing if the key's labels do
  // not satisfy the policy.
  static std::optional<Recombination> find(const Engine& engine, const policy::Lsss& lsss,
                                           std::span<const std::string> key_labels);

  // `parts` has the key's part for each row of the selection.
  Recombination(const Engine& engine, const policy::Lsss& lsss, const policy::Selection& selection,
                std::vector<std::size_t> parts);

  // The chosen rows, and the key's part for each. Below, a "position" is an index into these lists.
  const std::vector<std::size_t>& rows() const { return rows_; }
  const std::vector<std::size_t>& parts() const { return parts_; }

  // The positions, grouped so that those in one class can share a pairing.
  struct Classes {
    explicit Classes(std::span<const std::size_t> name_at);

    // For each class, the sum of the elements at its positions.
    Elements sums(const Group& group, const Elements& elements) const;

    std::vector<std::size_t> names;
    std::vector<std::vector<std::size_t>> positions;
  };
  const Classes& by_part() const { return by_part_; }
  const Classes& by_repeat() const { return by_repeat_; }  // as Lsss::repeats counts

  // Multiplies elements[i] by Delta times the weight at positions[i].
  Elements weigh(const Group& group, const Elements& elements,
                 std::span<const std::size_t> positions) const;
  // The same for all positions: `elements` has one for each chosen row.
  Elements weigh(const Group& group, const Elements& elements) const;

  std::int64_t delta() const { return short_ ? short_->denominator : 1; }
  Elements divide_by_delta(const Elements& in_gt) const;

 private:
  const Engine* engine_;
  std::vector<std::size_t> rows_, parts_;
  Classes by_part_, by_repeat_;
  std::optional<policy::ShortWeights> short_;
  Scalars long_;
};

}  // namespace cpabe::abe
