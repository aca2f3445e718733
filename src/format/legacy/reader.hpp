// The values that the files of Bethencourt's toolkit are made of. cpabe-old-format(5) has the
// layout.
#pragma once

#include "engine/pairing/engine.hpp"

namespace cpabe::format::legacy {

// Of a key's entries, and of a policy's leaves. Each costs two subgroup checks.
inline constexpr std::size_t max_attributes = 10'000;

// That of type-a. Throws if this build leaves the curve out.
const Engine& engine();

// Takes values from the front of some bytes, and throws if they are not there.
class Reader {
 public:
  explicit Reader(ByteView bytes) : rest_(bytes) {}

  std::uint32_t number();
  std::string text();
  Scalar scalar();
  void append_point(SecretBytes& points);  // for checked_points
  Elements point(const SourceGroup& group);
  Elements target();  // a member of GT

  void require_end() const;

 private:
  ByteView take(std::size_t size);
  ByteView take_with_length(std::size_t size);

  ByteView rest_;
};

// Throws unless each is a generator of the group.
Elements checked_points(const SourceGroup& group, ByteView points);

}  // namespace cpabe::format::legacy
