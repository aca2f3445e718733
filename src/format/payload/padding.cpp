#include "format/payload/padding.hpp"

#include <bit>

namespace cpabe::format {

std::uint64_t padded_size(std::uint64_t size) {
  if (size <= least_padded_size) return least_padded_size;
  const auto exponent = static_cast<unsigned>(std::bit_width(size)) - 1;
  const auto kept_bits = static_cast<unsigned>(std::bit_width(exponent));
  const std::uint64_t dropped = (std::uint64_t{1} << (exponent - kept_bits)) - 1;
  return (size + dropped) & ~dropped;
}

std::size_t PaddedSource::read_some(MutableBytes out) {
  if (out.empty()) return 0;
  if (!zeros_left_) {
    const std::size_t count = inner_.read_some(out);
    real_size_ += count;
    if (count != 0) return count;
    zeros_left_ = padded_size(real_size_) - real_size_;
  }
  const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(out.size(), *zeros_left_));
  std::fill_n(out.begin(), count, 0);
  *zeros_left_ -= count;
  return count;
}

}  // namespace cpabe::format
