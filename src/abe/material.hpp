// The group elements of a public key, a secret key or a capsule.
#pragma once

#include <map>
#include <vector>

#include "engine/pairing/engine.hpp"

namespace cpabe::abe {

enum class GroupName { g1, g2, gt };

const Group& group_of(const Engine& engine, GroupName name);
const SourceGroup& source_group_of(const Engine& engine, GroupName name);

// A list of elements of one group. If it was read from bytes, each element is decoded on first use,
// so opening a file spends no time on the rows and key parts that it does not need.
class Strip {
 public:
  Strip(const Engine& engine, GroupName group, Elements elements);
  Strip(const Engine& engine, GroupName group, ByteView encoded);

  GroupName group_name() const { return name_; }
  const Group& group() const { return group_of(*engine_, name_); }
  std::size_t size() const { return slots_.size(); }

  SecretBytes encode() const;

  // These clear `valid` if anything that has been decoded was malformed.
  Elements pick(std::span<const std::size_t> indices, Choice& valid);
  Elements all(Choice& valid);

  // Decodes some elements of each of many strips at once. The strips are of one group. A malformed
  // element spoils only its own strip.
  struct Wanted {
    Strip& strip;
    std::span<const std::size_t> indices;
  };
  static void decode_together(std::span<const Wanted> all);

  // Appends the other's elements. Neither was read from bytes.
  void extend(const Strip& other);
  // Adds terms[i] to element i.
  void add(const Elements& terms, Choice& valid);

  // The precomputed Miller lines of a point of G2. Returns null the first time that a point is
  // asked for, when the cache is full, and for other groups.
  const Elements* lines(std::size_t index, Choice& valid);

 private:
  static constexpr std::size_t not_decoded = static_cast<std::size_t>(-1);

  const Engine* engine_;
  GroupName name_;
  SecretBytes encoded_;
  Elements decoded_;
  std::vector<std::size_t> slots_;  // where each element stands in decoded_
  std::map<std::size_t, Elements> lines_;
  Choice valid_ = Choice::yes();
};

// All the strips of a key or a capsule, in the order in which they are stored. Each scheme has
// names for the indices.
using Material = std::vector<Strip>;

struct StripShape {
  GroupName group;
  std::size_t count;
};
using Shape = std::vector<StripShape>;

std::size_t encoded_size(const Engine& engine, const Shape& shape);
SecretBytes encode(const Material& material);
// `bytes` must have the shape's size.
Material split(const Engine& engine, const Shape& shape, ByteView bytes);

// The full check: each element is well formed, lies in its group, and is not the identity.
Choice has_only_generators(Material& material);

}  // namespace cpabe::abe
