#include "abe/coins.hpp"

#include "base/threads.hpp"
#include "base/transcript.hpp"

namespace cpabe::abe {

Scalars Coins::draw(std::string_view purpose, std::size_t count) const {
  // With 128 bits to spare, reducing modulo r leaves a bias below 2^-128.
  constexpr std::size_t block_size = 64;
  const std::size_t blocks = (field_.bits() + 128 + 8 * block_size - 1) / (8 * block_size);
  Scalars scalars(count);
  for_each_slice(count, 1, [&](std::size_t first, std::size_t size) {
    SecretBytes wide(blocks * block_size);
    for (std::size_t index = first; index < first + size; ++index) {
      for (std::size_t block = 0; block < blocks; ++block) {
        Transcript("scalar", block_size)
            .bytes(coins_)
            .text(purpose)
            .number(index)
            .number(block)
            .finish(MutableBytes(wide).subspan(block * block_size, block_size));
      }
      scalars[index] = field_.from_bytes(wide);
    }
  });
  return scalars;
}

}  // namespace cpabe::abe
