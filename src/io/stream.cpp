#include "io/stream.hpp"

#include <stdexcept>

namespace cpabe::io {

std::size_t Source::read(MutableBytes out) {
  std::size_t filled = 0;
  while (filled < out.size()) {
    const std::size_t count = read_some(out.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

std::uint64_t Source::skip(std::uint64_t count) {
  SecretBytes scratch(static_cast<std::size_t>(std::min<std::uint64_t>(count, 1 << 16)));
  std::uint64_t skipped = 0;
  while (skipped < count) {
    const auto wanted = std::min<std::uint64_t>(count - skipped, scratch.size());
    const std::size_t got = read_some({scratch.data(), static_cast<std::size_t>(wanted)});
    if (got == 0) break;
    skipped += got;
  }
  return skipped;
}

std::size_t Source::read_ahead(std::uint64_t /*offset*/, MutableBytes /*out*/) const {
  throw std::logic_error("a stream cannot be read out of order");
}

ByteView Lookahead::peek(std::size_t count) {
  if (held() < count && !ended_) {
    buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<std::ptrdiff_t>(start_));
    start_ = 0;
    const std::size_t had = buffer_.size();
    buffer_.resize(count);
    buffer_.resize(had + inner_.read(MutableBytes(buffer_).subspan(had)));
    ended_ = buffer_.size() < count;
  }
  return ByteView(buffer_).subspan(start_, std::min(count, held()));
}

void Lookahead::put_back(ByteView bytes) {
  buffer_.insert(buffer_.begin() + static_cast<std::ptrdiff_t>(start_), bytes.begin(), bytes.end());
}

std::size_t Lookahead::read_some(MutableBytes out) {
  if (held() == 0) {
    const std::size_t count = ended_ ? 0 : inner_.read_some(out);
    ended_ = count == 0;
    return count;
  }
  const std::size_t count = std::min(out.size(), held());
  std::copy_n(&buffer_[start_], count, out.begin());
  start_ += count;
  return count;
}

std::optional<std::uint64_t> Lookahead::remaining() const {
  const auto unread = inner_.remaining();
  return unread ? std::optional(*unread + held()) : std::nullopt;
}

std::uint64_t Lookahead::skip(std::uint64_t count) {
  const auto dropped = static_cast<std::size_t>(std::min<std::uint64_t>(count, held()));
  start_ += dropped;
  return dropped + (ended_ || dropped == count ? 0 : inner_.skip(count - dropped));
}

std::size_t Lookahead::read_ahead(std::uint64_t offset, MutableBytes out) const {
  if (offset >= held()) return inner_.read_ahead(offset - held(), out);
  const ByteView own = ByteView(buffer_).subspan(start_ + static_cast<std::size_t>(offset));
  const std::size_t count = std::min(own.size(), out.size());
  std::copy_n(own.begin(), count, out.begin());
  return count + inner_.read_ahead(0, out.subspan(count));
}

std::size_t BytesSource::read_some(MutableBytes out) {
  const std::size_t count = std::min(out.size(), rest_.size());
  std::copy_n(rest_.begin(), count, out.begin());
  rest_ = rest_.subspan(count);
  return count;
}

MutableBytes Buffer::resize(std::size_t size) {
  if (size > capacity_) throw std::logic_error("buffer too small");
  size_ = size;
  most_used_ = std::max(most_used_, size);
  return {bytes_.get(), size};
}

void Buffer::fill_from(Source& source) { fill_until_pause(source, SIZE_MAX); }

bool Buffer::fill_until_pause(Source& source, std::size_t enough) {
  const std::size_t used_before = most_used_;
  const MutableBytes room = resize(capacity_);  // if a read throws, all of it counts as used
  std::size_t filled = 0;
  bool paused = false;
  while (filled < room.size() && !paused) {
    const std::size_t count = source.read_some(room.subspan(filled));
    if (count == 0) break;
    filled += count;
    paused = filled >= enough && source.pauses();
  }
  size_ = filled;
  most_used_ = std::max(used_before, size_);
  return paused;
}

void copy(Source& from, Sink& to) {
  Buffer buffer(std::size_t{256} << 10);
  for (buffer.fill_from(from); !buffer.view().empty(); buffer.fill_from(from)) {
    to.write(buffer.view());
  }
}

}  // namespace cpabe::io
