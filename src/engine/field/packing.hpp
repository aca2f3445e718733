// Converts between single values and SIMD lanes, for any type made of elements of one prime field.
#pragma once

#include <cstring>
#include <utility>

#include "engine/field/batch_inverse.hpp"

namespace cpabe {

// The same type over Lanes<M>, where it was over M.
template <class Modulus>
struct PackedOf {
  using Type = Lanes<Modulus>;
  using Of = Modulus;
};

template <class T>
using Packed = typename PackedOf<T>::Type;

template <template <class> class Outer, class Inner>
struct PackedOf<Outer<Inner>> {
  using Type = Outer<Packed<Inner>>;
  using Of = typename PackedOf<Inner>::Of;
};

template <class Inner, std::size_t count>
struct PackedOf<std::array<Inner, count>> {
  using Type = std::array<Packed<Inner>, count>;
  using Of = typename PackedOf<Inner>::Of;
};

// One element of each lane, as a scalar stores it.
template <class M>
struct alignas(64) WordVectors {
  std::array<std::array<std::uint64_t, lane_count>, sizeof(Fp<M>) / 8> vectors;
};

template <class T>
Packed<T> pack(const std::array<const T*, lane_count>& values) {
  using M = typename PackedOf<T>::Of;
  Packed<T> packed;
  WordVectors<M> words;
  for (std::size_t i = 0; i < sizeof(T) / sizeof(Fp<M>); ++i) {  // NOLINT: T may be Fp<M>
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      const auto* from = reinterpret_cast<const char*>(values[lane]) + i * sizeof(Fp<M>);
      for (auto& vector : words.vectors)
        std::memcpy(&vector[lane], std::exchange(from, from + 8), 8);
    }
    lane_kernels<M>->from_words(limbs_of(packed) + i * Fp<Lanes<M>>::limb_count, limbs_of(words));
  }
  return packed;
}

// Unused lanes repeat the last value, so that they cannot make a validity check fail.
template <class T>
SecretVector<Packed<T>> pack_all(std::span<const T> values) {
  SecretVector<Packed<T>> packed;
  packed.reserve(passes_for(values.size()));
  for (std::size_t first = 0; first < values.size(); first += lane_count) {
    std::array<const T*, lane_count> each;
    for (std::size_t i = 0; i < lane_count; ++i) {
      each[i] = &values[std::min(first + i, values.size() - 1)];
    }
    packed.push_back(pack(each));
  }
  return packed;
}

// Copies the first lanes out, one to each of the given values.
template <class T>
void unpack(const Packed<T>& packed, std::span<T> values) {
  using M = typename PackedOf<T>::Of;
  WordVectors<M> words;
  for (std::size_t i = 0; i < sizeof(T) / sizeof(Fp<M>); ++i) {  // NOLINT: T may be Fp<M>
    lane_kernels<M>->to_words(limbs_of(words), limbs_of(packed) + i * Fp<Lanes<M>>::limb_count);
    for (std::size_t lane = 0; lane < std::min(values.size(), lane_count); ++lane) {
      auto* to = reinterpret_cast<char*>(&values[lane]) + i * sizeof(Fp<M>);
      for (const auto& vector : words.vectors)
        std::memcpy(std::exchange(to, to + 8), &vector[lane], 8);
    }
  }
}

// Inverts all lanes with a single ordinary inversion.
template <class M>
Fp<Lanes<M>> inverse(const Fp<Lanes<M>>& a) {
  std::array<Fp<M>, lane_count> values;
  unpack<Fp<M>>(a, values);
  invert_all<Fp<M>>(values);
  return pack_all<Fp<M>>(values)[0];
}

}  // namespace cpabe
