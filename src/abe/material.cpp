#include "abe/material.hpp"

#include <numeric>
#include <stdexcept>

namespace cpabe::abe {

const SourceGroup& source_group_of(const Engine& engine, GroupName name) {
  return name == GroupName::g1 ? engine.g1() : engine.g2();
}

const Group& group_of(const Engine& engine, GroupName name) {
  return name == GroupName::gt ? engine.gt() : source_group_of(engine, name);
}

Strip::Strip(const Engine& engine, GroupName group, Elements elements)
    : engine_(&engine), name_(group), decoded_(std::move(elements)), slots_(decoded_.size()) {
  std::iota(slots_.begin(), slots_.end(), 0);
}

Strip::Strip(const Engine& engine, GroupName group, ByteView encoded)
    : engine_(&engine),
      name_(group),
      encoded_(encoded.begin(), encoded.end()),
      slots_(encoded.size() / group_of(engine, group).encoded_size(), not_decoded) {}

SecretBytes Strip::encode() const { return encoded_.empty() ? group().encode(decoded_) : encoded_; }

Elements Strip::pick(std::span<const std::size_t> indices, Choice& valid) {
  decode_together(std::array{Wanted{*this, indices}});
  std::vector<std::size_t> slots;
  for (const std::size_t index : indices) slots.push_back(slots_[index]);
  valid &= valid_;
  return decoded_.pick(slots);
}

Elements Strip::all(Choice& valid) {
  std::vector<std::size_t> indices(size());
  std::iota(indices.begin(), indices.end(), 0);
  return pick(indices, valid);
}

void Strip::decode_together(std::span<const Wanted> all) {
  std::vector<std::pair<Strip*, std::size_t>> places;
  for (const auto& [strip, indices] : all) {
    for (const std::size_t index : indices) {
      if (strip.slots_.at(index) == not_decoded) places.emplace_back(&strip, index);
    }
  }
  if (places.empty()) return;
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());

  const Group& group = all[0].strip.group();
  const std::size_t size = group.encoded_size();
  SecretBytes bytes;
  for (const auto& [strip, index] : places) {
    CPABE_EXPECT(&strip->group() == &group);
    append(bytes, ByteView(strip->encoded_).subspan(index * size, size));
  }
  SecretVector<Choice> valid(places.size(), Choice::yes());
  const Elements decoded = group.decode_each(bytes, valid);
  for (std::size_t i = 0; const auto& [strip, index] : places) {
    strip->decoded_.push_back(decoded, i);
    strip->slots_[index] = strip->decoded_.size() - 1;
    strip->valid_ &= valid[i++];
  }
}

void Strip::extend(const Strip& other) {
  CPABE_EXPECT(encoded_.empty() && other.encoded_.empty() && name_ == other.name_);
  decoded_.append(other.decoded_);
  while (slots_.size() < decoded_.size()) slots_.push_back(slots_.size());
}

void Strip::add(const Elements& terms, Choice& valid) {
  *this = {*engine_, name_, group().add(all(valid), terms)};
}

const Elements* Strip::lines(std::size_t index, Choice& valid) {
  constexpr std::size_t most_kept = 512;  // at 13 KiB each on BLS12-381
  if (name_ != GroupName::g2) return nullptr;
  const auto found = lines_.find(index);
  if (found == lines_.end()) {
    if (lines_.size() < most_kept) lines_.emplace(index, Elements());
    return nullptr;
  }
  if (found->second.size() == 0) {
    found->second = engine_->precompute_lines(pick({&index, 1}, valid), valid_);
  }
  valid &= valid_;
  return &found->second;
}

std::size_t encoded_size(const Engine& engine, const Shape& shape) {
  std::size_t total = 0;
  for (const auto& [group, count] : shape) total += count * group_of(engine, group).encoded_size();
  return total;
}

SecretBytes encode(const Material& material) {
  SecretBytes bytes;
  for (const Strip& strip : material) append(bytes, strip.encode());
  return bytes;
}

Material split(const Engine& engine, const Shape& shape, ByteView bytes) {
  if (bytes.size() != encoded_size(engine, shape)) throw std::logic_error("wrong size for shape");
  Material material;
  for (const StripShape& strip : shape) {
    const std::size_t size = encoded_size(engine, {strip});
    material.emplace_back(engine, strip.group, bytes.first(size));
    bytes = bytes.subspan(size);
  }
  return material;
}

Choice has_only_generators(Material& material) {
  Choice valid = Choice::yes();
  for (Strip& strip : material) {
    const Elements elements = strip.all(valid);
    valid &= strip.group().are_generators(elements);
  }
  return valid;
}

}  // namespace cpabe::abe
