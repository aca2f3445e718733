// Padmé (Nikitin et al., PETS 2019): a size keeps only about log2(log2(size)) of its leading bits.
#pragma once

#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::uint64_t least_padded_size = 256;

std::uint64_t padded_size(std::uint64_t size);

// Gives a stream, and then the zeros that pad it.
class PaddedSource final : public io::Source {
 public:
  explicit PaddedSource(io::Source& inner) : inner_(inner) {}

  std::size_t read_some(MutableBytes out) override;
  bool is_silent_for(int milliseconds) override {
    return !zeros_left_ && inner_.is_silent_for(milliseconds);
  }

  // How much of what it has given so far is not padding.
  std::uint64_t real_size() const { return real_size_; }

 private:
  io::Source& inner_;
  std::uint64_t real_size_ = 0;
  std::optional<std::uint64_t> zeros_left_;  // once the stream has ended
};

}  // namespace cpabe::format
