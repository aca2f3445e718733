#include "format/container/header_mender.hpp"

#include <atomic>

#include "base/threads.hpp"
#include "format/container/header.hpp"
#include "format/file_kind.hpp"

namespace cpabe::format {
namespace {

// Each trial hashes the whole header. This is a minute or two of work, and is enough for every bit
// of a header of 128 KiB. In a larger one, the likeliest places come first.
constexpr std::uint64_t most_bytes_hashed = std::uint64_t{1} << 37;

using Positions = std::vector<std::size_t>;

void add_range(Positions& positions, std::size_t first, std::size_t end) {
  for (std::size_t at = first; at < end; ++at) positions.push_back(at);
}

// The size of the header at the start of `bytes`, if its first line has that many bytes.
std::optional<std::size_t> stated_size(ByteView bytes, std::size_t line_size) {
  const std::string_view line = text_of(bytes).substr(0, line_size);
  try {
    if (line.ends_with('\n')) return header_size_by(line);
  } catch (const Error&) {
    // The line is damaged.
  }
  return std::nullopt;
}

bool is_sound(ByteView bytes, std::optional<std::size_t> size) {
  return size && *size <= bytes.size() && checksum_holds(bytes.first(*size));
}

// The first of these encoded elements that is not in its group.
std::optional<std::size_t> first_outsider(const Group& group, ByteView encoded) {
  Choice valid = Choice::yes();
  const Elements elements = group.decode(encoded, valid);
  if ((valid & group.are_generators(elements)).reveal()) return std::nullopt;
  const std::size_t size = group.encoded_size(), half = encoded.size() / size / 2 * size;
  if (half == 0) return 0;
  if (const auto found = first_outsider(group, encoded.first(half))) return found;
  return half + first_outsider(group, encoded.subspan(half)).value();
}

// A flipped bit nearly always takes a point out of its group, unless it is the sign in the point's
// first byte. So the rows, which are most of a large header, seldom need to be searched.
Positions suspects(ByteView header, std::size_t line_size) {
  Positions likely, unlikely;
  std::size_t at = line_size + header_marker.size();
  add_range(likely, header.size() - header_trailer_size, header.size());
  add_range(likely, 0, at);
  std::vector<Stanza> stanzas;
  try {
    io::BytesSource bytes(header);
    io::Lookahead source(bytes);
    stanzas = StoredHeader(source, Checksum::optional).contents().stanzas;
  } catch (const Error&) {
    return likely;  // the bodies' contents cannot cause that
  }
  for (const Stanza& stanza : stanzas) {
    const std::size_t end = at + stanza.body.size();
    const abe::Shape shape = stanza.is_known() ? stanza.capsule_shape() : abe::Shape();
    for (const auto& [name, count] : shape) {
      const Group& group = abe::group_of(find_curve(stanza.curve)->engine(), name);
      const std::size_t size = group.encoded_size();
      if (const auto outsider = first_outsider(group, header.subspan(at, count * size))) {
        Positions only;
        add_range(only, at + *outsider - 1, at + *outsider + size);  // a digit may begin before it
        return only;
      }
      for (std::size_t i = 0; i < count; ++i, at += size) {
        likely.push_back(at);
        add_range(unlikely, at + 1, at + size);
      }
    }
    add_range(likely, std::exchange(at, end), end);
  }
  likely.insert(likely.end(), unlikely.begin(), unlikely.end());
  return likely;
}

// Each is to be added to the two bytes from that position on.
std::vector<unsigned> flips_at(std::size_t position, bool from_armor) {
  std::vector<unsigned> flips;
  for (unsigned bit = 0; bit < 8; ++bit) {
    if (!from_armor) flips.push_back(0x8000 >> bit);
    if (!from_armor || (8 * position + bit) % 6 != 0) continue;
    for (unsigned digit = 1; digit < 64; ++digit) flips.push_back(digit << (10 - bit));
  }
  return flips;
}

void apply(MutableBytes bytes, std::size_t position, unsigned flip) {
  bytes[position] ^= flip >> 8;
  if (position + 1 < bytes.size()) bytes[position + 1] ^= flip & 0xff;
}

// The bytes with the flip that makes `is_right` true. `cost` is that of a trial, in bytes hashed.
std::optional<Bytes> try_flips(ByteView bytes, const Positions& positions, bool from_armor,
                               std::uint64_t cost, const std::function<bool(ByteView)>& is_right) {
  const std::uint64_t cost_of_a_position = cost * (from_armor ? 84 : 8);
  const auto count =
      std::min<std::uint64_t>(positions.size(), most_bytes_hashed / cost_of_a_position);
  std::atomic<bool> found = false;
  std::optional<Bytes> mended;
  for_each_slice(static_cast<std::size_t>(count), static_cast<double>(cost_of_a_position) / 1000,
                 [&](std::size_t first, std::size_t size) {
                   if (found) return;
                   Bytes trial(bytes.begin(), bytes.end());
                   for (const std::size_t position : std::span(positions).subspan(first, size)) {
                     for (const unsigned flip : flips_at(position, from_armor)) {
                       apply(trial, position, flip);
                       if (is_right(trial) && !found.exchange(true)) mended = trial;
                       if (found) return;
                       apply(trial, position, flip);
                     }
                   }
                 });
  return mended;
}

std::optional<Bytes> mended_start(ByteView bytes, bool from_armor) {
  const std::string_view text = text_of(bytes);
  std::size_t line_size = text.find('\n') + 1;
  const auto size = stated_size(bytes, line_size);
  if (size && *size <= bytes.size()) {
    const ByteView start = bytes.first(std::min(*size + 1, bytes.size()));
    auto mended = try_flips(start, suspects(bytes.first(*size), line_size), from_armor, *size,
                            [&](ByteView trial) { return is_sound(trial, size); });
    if (mended) return mended;
  }

  // Then the flip is in the first line, and has changed the size that it states.
  Positions positions;
  if (size) {
    constexpr std::string_view field = "\"length\"";
    for (std::size_t at = text.find(field); at < line_size; at = text.find(field, at + 1)) {
      add_range(positions, at + field.size(), std::min(at + field.size() + 12, line_size));
    }
  } else {
    // A digit of armor may span the end of the line and the first byte of the marker.
    const std::size_t marker_rest = text.find(header_marker.substr(1));
    line_size = marker_rest == text.npos || marker_rest == 0 ? 0 : marker_rest - 1;
    add_range(positions, 0, line_size);
  }
  constexpr std::uint64_t cost_of_parsing_a_byte = 32;
  return try_flips(bytes, positions, from_armor, cost_of_parsing_a_byte * line_size + 1,
                   [&](ByteView trial) { return is_sound(trial, stated_size(trial, line_size)); });
}

}  // namespace

bool starts_with_sound_header(io::Lookahead& file) {
  try {
    const std::size_t size = header_size_by(peek_first_line(file));
    return is_sound(file.peek(size), size);
  } catch (const Error& error) {
    if (error.reason() == Reason::system) throw;
    return false;
  }
}

bool mend_header(io::Lookahead& file, bool from_armor) {
  if (starts_with_sound_header(file)) return false;
  const auto mended = mended_start(file.peek(max_document_bytes), from_armor);
  if (!mended) return false;
  file.skip(mended->size());
  file.put_back(*mended);
  return true;
}

}  // namespace cpabe::format
