#include "format/payload/padding.hpp"

#include <set>

#include "format/payload/payload.hpp"
#include "memory_streams.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

using format::padded_size;

TEST_CASE("padding adds at most 12%, and leaves few sizes") {
  std::set<std::uint64_t> sizes;
  bool within_bounds = true;
  const auto try_size = [&](std::uint64_t size) {
    const std::uint64_t padded = padded_size(size);
    within_bounds = within_bounds && padded >= size && padded_size(padded) == padded &&
                    (size <= 256 ? padded == 256 : padded - size <= size / 100 * 12);
    return padded;
  };
  for (std::uint64_t size = 0; size <= 1 << 20; ++size) sizes.insert(try_size(size));
  CHECK(sizes.size() == 1 + 8 * 16 + 4 * 32);
  // The worst case is one byte more than a size that needs no padding.
  for (std::uint64_t size = 1 << 20; size < std::uint64_t{1} << 62;) size = try_size(size + 1);
  CHECK(within_bounds);
}

TEST_CASE("a padded payload has the size that it should, and gives back any range") {
  constexpr std::size_t chunk = format::chunk_size;
  // The last has two whole chunks of padding.
  for (const std::size_t size : {std::size_t{0}, std::size_t{256}, chunk - 1, chunk, chunk + 1,
                                 4 * chunk, 128 * chunk + 1}) {
    CAPTURE(size);
    Bytes plain(size);
    for (std::size_t i = 0; i < size; ++i) plain[i] = static_cast<std::uint8_t>(i % 251);
    const format::Payload payload(format::PayloadFormat::fresh(false, false, true), Secret{});
    MemorySource contents(plain, false);
    MemorySink sealed;
    payload.encrypting(contents, sealed, 0).run();
    CHECK(sealed.bytes.size() == payload.size_for(size));
    for (const std::size_t offset : {size / 2, size - size / 100, size, size + chunk, 2 * size}) {
      MemorySource file(sealed.bytes, offset % 2 == 0);
      io::Lookahead in(file);
      MemorySink part;
      payload.extract(in, part, {offset}, nullptr);
      CHECK(std::ranges::equal(part.bytes, ByteView(plain).subspan(std::min(offset, size))));
    }
  }
}

}  // namespace
}  // namespace cpabe::testing
