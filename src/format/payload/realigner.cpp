#include "format/payload/realigner.hpp"

#include <bit>

namespace cpabe::format {

// The window holds this chunk, the next, and the furthest that either may have moved.
void Realigner::move_window() {
  Bytes& window = windows_[0];
  const std::size_t behind =
      std::min(place_.byte - std::min(place_.byte, max_shift), window.size());
  window.erase(window.begin(), window.begin() + static_cast<std::ptrdiff_t>(behind));
  place_.byte -= behind;
  const std::size_t had = window.size(),
                    wanted = place_.byte + 2 * cipher_.sealed_size() + max_shift + 2;
  if (!ended_ && had < wanted) {
    window.resize(wanted);
    window.resize(had + in_.read(MutableBytes(window).subspan(had)));
    ended_ = window.size() < wanted;
  }
  for (Bytes& moved : std::span(windows_).subspan(1)) moved.clear();
}

ByteView Realigner::from(Place place) {
  const Bytes& plain = windows_[0];
  Bytes& window = windows_[place.bit / 2];
  for (std::size_t i = window.size(); i < plain.size(); ++i) {
    const unsigned next = i + 1 < plain.size() ? plain[i + 1] : 0;
    window.push_back(static_cast<std::uint8_t>(plain[i] << place.bit | next >> (8 - place.bit)));
  }
  return ByteView(window).subspan(std::min(place.byte, window.size()));
}

bool Realigner::holds_chunk(std::uint64_t index, Place place) {
  const ByteView rest = from(place);
  return cipher_.is_chunk(index, rest.size() <= cipher_.sealed_size(),
                          rest.first(std::min(rest.size(), cipher_.sealed_size())));
}

std::optional<Realigner::Place> Realigner::search(std::uint64_t index, Place expected) {
  for (std::size_t step = 0; step <= 2 * max_shift; ++step) {
    const std::size_t distance = (step + 1) / 2;
    if (step % 2 != 0 && distance > expected.byte) continue;
    const std::size_t byte = step % 2 != 0 ? expected.byte - distance : expected.byte + distance;
    for (unsigned bit = 0; bit < (from_armor_ ? 8 : 1); bit += 2) {
      if (holds_chunk(index, {byte, bit})) return Place{byte, bit};
    }
  }
  return std::nullopt;
}

// For a chunk that does not verify. Returns true if it is lost, and the place is that of the next.
bool Realigner::recover_place() {
  // In a long stretch of damage the searches thin out, or it would take a second for each chunk.
  ++failures_in_a_row_;
  if (failures_in_a_row_ > 4 && !std::has_single_bit(failures_in_a_row_)) return false;

  std::optional<Place> own;
  const std::optional<Place> next =
      search(index_ + 1, {place_.byte + cipher_.sealed_size(), place_.bit});
  if (next && next->byte >= cipher_.sealed_size()) {
    const Place before{next->byte - cipher_.sealed_size(), next->bit};
    if (holds_chunk(index_, before)) own = before;
  } else if (!next && from(place_).size() <= cipher_.sealed_size() + max_shift) {
    own = search(index_, place_);  // it may be the last
  }
  place_ = own.value_or(next.value_or(place_));
  dropped_surplus_ = dropped_surplus_ || (own && failures_in_a_row_ == 1);
  return next && !own;
}

void Realigner::next_chunk() {
  move_window();
  const bool intact = from(place_).empty() || holds_chunk(index_, place_);
  if (intact) failures_in_a_row_ = 0;
  if (!intact && recover_place()) {
    chunk_.assign(cipher_.sealed_size(), 0);
  } else {
    const ByteView rest = from(place_),
                   chunk = rest.first(std::min(rest.size(), cipher_.sealed_size()));
    chunk_.assign(chunk.begin(), chunk.end());
    place_.byte += chunk.size();
  }
  given_ = 0;
  ++index_;
}

std::size_t Realigner::read_some(MutableBytes out) {
  if (given_ == chunk_.size()) next_chunk();
  const std::size_t count = std::min(out.size(), chunk_.size() - given_);
  std::copy_n(chunk_.data() + given_, count, out.begin());
  given_ += count;
  return count;
}

}  // namespace cpabe::format
