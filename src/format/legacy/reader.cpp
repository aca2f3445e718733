#include "format/legacy/reader.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "engine/pairing/registry.hpp"

namespace cpabe::format::legacy {
namespace {

constexpr std::size_t coordinate_bytes = 64, scalar_bytes = 20, max_text_bytes = 1024;

}  // namespace

const Engine& engine() {
  if (const CurveInfo* const curve = find_curve("type-a")) return curve->engine();
  throw Error(Reason::system, "needs the curve type-a, which this build of cpabe leaves out",
              "use a build with all the curves");
}

ByteView Reader::take(std::size_t size) {
  if (size > rest_.size()) throw malformed("it is cut short, or a count in it is wrong");
  return std::exchange(rest_, rest_.subspan(size)).first(size);
}

std::uint32_t Reader::number() { return static_cast<std::uint32_t>(load_big_endian(take(4))); }

ByteView Reader::take_with_length(std::size_t size) {
  if (number() != size) throw malformed("an element in it has the wrong length");
  return take(size);
}

std::string Reader::text() {
  // It stops at the zero, so it never looks at the secret that follows.
  std::string found;
  for (std::uint8_t byte = take(1)[0]; byte != 0; byte = take(1)[0]) {
    if (found.size() == max_text_bytes) {
      throw malformed("a name in it is longer than " + size_in_words(max_text_bytes));
    }
    found += static_cast<char>(byte);
  }
  return found;
}

Scalar Reader::scalar() { return engine().scalars().from_bytes(take_with_length(scalar_bytes)); }

void Reader::append_point(SecretBytes& points) {
  append(points, take_with_length(2 * coordinate_bytes));
}

Elements Reader::point(const SourceGroup& group) {
  return checked_points(group, take_with_length(2 * coordinate_bytes));
}

Elements Reader::target() {
  // The toolkit stores a before b in a + b i, and the engine stores b first.
  const ByteView stored = take_with_length(2 * coordinate_bytes);
  SecretBytes swapped(stored.size());
  std::ranges::rotate_copy(stored, stored.begin() + coordinate_bytes, swapped.begin());
  Choice valid = Choice::yes();
  Elements value = engine().gt().decode(swapped, valid);
  if (!(valid & engine().gt().are_generators(value)).reveal()) {
    throw malformed("an element in it is not in its group");
  }
  return value;
}

void Reader::require_end() const {
  if (!rest_.empty()) throw malformed("it has " + counted(rest_.size(), "byte") + " after its end");
}

Elements checked_points(const SourceGroup& group, ByteView points) {
  Choice valid = Choice::yes();
  Elements decoded = group.decode_uncompressed(points, valid);
  if (!valid.reveal() || !group.are_generators(decoded).reveal()) {
    throw malformed("a point in it is not in its group");
  }
  return decoded;
}

}  // namespace cpabe::format::legacy
