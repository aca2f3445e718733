// Byte strings, and containers that wipe what they held.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cpabe {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;

// Zeroes memory in a way that the optimiser cannot drop.
void wipe(void* data, std::size_t size);

// The engine keeps secrets in plain locals. An entry point that handles secrets holds one of
// these, to wipe the frames of everything that it called.
struct StackWiper {
  std::size_t depth = std::size_t{128} << 10;  // tests/unit/stack_test.cpp shows it to be enough
  ~StackWiper();
};

template <class T>
struct WipingAllocator {
  using value_type = T;

  WipingAllocator() = default;
  template <class U>
  WipingAllocator(const WipingAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* data, std::size_t count) {
    wipe(data, count * sizeof(T));
    std::allocator<T>().deallocate(data, count);
  }
  friend bool operator==(WipingAllocator /*a*/, WipingAllocator /*b*/) { return true; }
};

template <class T>
using SecretVector = std::vector<T, WipingAllocator<T>>;
using SecretBytes = SecretVector<std::uint8_t>;

// A symmetric key, seed or set of coins.
struct Secret : std::array<std::uint8_t, 32> {
  ~Secret() { wipe(data(), size()); }
};

inline ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class Container>
void append(Container& to, ByteView bytes) {
  const std::size_t start = to.size();
  to.resize(start + bytes.size());
  std::copy(bytes.begin(), bytes.end(), to.data() + start);
}

inline void store_big_endian(MutableBytes out, std::uint64_t value) {
  for (std::size_t i = out.size(); i-- > 0; value >>= 8) out[i] = static_cast<std::uint8_t>(value);
}

inline std::uint64_t load_big_endian(ByteView bytes) {
  std::uint64_t value = 0;
  for (const std::uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

void fill_random(MutableBytes out);
Secret random_secret();

}  // namespace cpabe
