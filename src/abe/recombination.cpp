#include "abe/recombination.hpp"

#include <unordered_map>

namespace cpabe::abe {
namespace {

template <class Vector>
Vector pick(const Vector& all, std::span<const std::size_t> positions) {
  Vector picked;
  for (const std::size_t position : positions) picked.push_back(all[position]);
  return picked;
}

}  // namespace

std::optional<Recombination> Recombination::find(const Engine& engine, const policy::Lsss& lsss,
                                                 std::span<const std::string> key_labels) {
  std::unordered_map<std::string_view, std::size_t> part_of;
  for (std::size_t i = 0; i < key_labels.size(); ++i) part_of.emplace(key_labels[i], i);
  const auto selection =
      lsss.select([&](std::size_t row) { return part_of.contains(lsss.labels()[row]); });
  if (!selection) return std::nullopt;
  std::vector<std::size_t> parts;
  for (const std::size_t row : selection->rows()) parts.push_back(part_of.at(lsss.labels()[row]));
  return Recombination(engine, lsss, *selection, std::move(parts));
}

Recombination::Recombination(const Engine& engine, const policy::Lsss& lsss,
                             const policy::Selection& selection, std::vector<std::size_t> parts)
    : engine_(&engine),
      rows_(selection.rows()),
      parts_(std::move(parts)),
      by_part_(parts_),
      by_repeat_(pick(lsss.repeats(), rows_)),
      short_(policy::short_weights(selection)) {
  if (!short_) long_ = policy::field_weights(engine.scalars(), selection);
}

Recombination::Classes::Classes(std::span<const std::size_t> name_at) {
  std::unordered_map<std::size_t, std::size_t> index_of;
  for (std::size_t position = 0; position < name_at.size(); ++position) {
    const auto [entry, first] = index_of.try_emplace(name_at[position], names.size());
    if (first) {
      names.push_back(name_at[position]);
      positions.emplace_back();
    }
    positions[entry->second].push_back(position);
  }
}

Elements Recombination::Classes::sums(const Group& group, const Elements& elements) const {
  Elements all;
  for (const auto& members : positions) all.append(group.sum(elements.pick(members)));
  return all;
}

Elements Recombination::weigh(const Group& group, const Elements& elements,
                              std::span<const std::size_t> positions) const {
  if (short_) return group.multiply_short_vartime(elements, pick(short_->numerators, positions));
  return group.multiply(elements, pick(long_, positions));
}

Elements Recombination::weigh(const Group& group, const Elements& elements) const {
  if (short_) return group.multiply_short_vartime(elements, short_->numerators);
  return group.multiply(elements, long_);
}

Elements Recombination::divide_by_delta(const Elements& in_gt) const {
  if (delta() == 1) return in_gt;
  const ScalarField& field = engine_->scalars();
  return engine_->gt().multiply(in_gt, Scalars{field.invert(field.from_integer_vartime(delta()))});
}

}  // namespace cpabe::abe
